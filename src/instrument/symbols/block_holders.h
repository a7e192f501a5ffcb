// Says whose a new block is in the program's own terms: which line asked for it, past containers and allocating
// helpers, and which variable or field got it.
#pragma once

#include "instrument/symbols/debug_info.h"

namespace llvm {
class CallBase;
} // namespace llvm

namespace memreel::instrument {

/// Leaves the names as metadata, once. Inlining loses them, so call this as early as can be.
void noteHolders(llvm::Module &module);

class BlockHolders {
public:
  explicit BlockHolders(const llvm::Module &module);

  /// Raises `wrappers`, the count of the call's innermost positions to pass over, beyond those in containers and
  /// helpers. Returns the holder's name at the first position that is left, or nothing.
  llvm::StringRef find(const llvm::CallBase &call, uint32_t &wrappers) const;

private:
  bool allocatesForCaller(const llvm::DISubprogram &function) const;

  llvm::DenseMap<std::tuple<const llvm::DISubprogram *, unsigned, unsigned>, llvm::StringRef> names_;
  mutable llvm::DenseMap<const llvm::DISubprogram *, bool> helpers_;
};

} // namespace memreel::instrument
