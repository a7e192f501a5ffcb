// Where the virtual bases of a class lie. Debug information only says where in a virtual table to look.
#pragma once

#include <llvm/IR/DebugInfoMetadata.h>

namespace llvm {
class Module;
} // namespace llvm

namespace memreel::instrument {

struct VirtualBase {
  const llvm::DIType *type;
  uint64_t offset; // in an object that is no base of another
};

/// Direct and indirect ones. There are none unless the module has the class's virtual table under its usual name.
std::vector<VirtualBase> virtualBasesOf(const llvm::DICompositeType &record, const llvm::Module &module);

} // namespace memreel::instrument
