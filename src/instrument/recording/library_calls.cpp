#include "instrument/recording/library_calls.h"

namespace memreel::instrument {

CallTraits traitsOf(const llvm::CallBase &call, const llvm::TargetLibraryInfo &library) {
  llvm::LibFunc known{};
  const llvm::Function *callee = call.getCalledFunction();
  return {.library = callee && callee->isDeclaration() && library.getLibFunc(*callee, known)};
}

llvm::SmallVector<LibraryWrite, 2> libraryWrites(llvm::CallBase &, llvm::IRBuilderBase &) { return {}; }

} // namespace memreel::instrument
