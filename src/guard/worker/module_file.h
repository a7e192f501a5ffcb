#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Error.h>

#include <memory>
#include <string>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace memreel::guard {

struct ModuleFile {
  std::unique_ptr<llvm::Module> module;
  bool isBitcode = false;
  std::string statedLayout; // As the file has it; the module may carry a better one.
  bool usesDebugIntrinsics = false;
};

// Reads and verifies IR or bitcode. Errors speak of `name`. A file with no data layout is read with `defaultLayout`.
llvm::Expected<ModuleFile> readModule(llvm::StringRef path, llvm::StringRef name, llvm::StringRef defaultLayout,
                                      llvm::LLVMContext &context);

llvm::Error writeModule(ModuleFile &file, llvm::StringRef path, bool asBitcode);

} // namespace memreel::guard
