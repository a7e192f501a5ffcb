// Works out the type of a new block from what the code does with its address.
#pragma once

#include "instrument/symbols/block_holders.h"

namespace memreel::instrument {

struct Allocation {
  const llvm::DIType *type = nullptr;
  bool isArray = false;
  bool isReturned = false;  // by a function like xmalloc, which does not know the type
  uint32_t headerBytes = 0; // before the elements of `new T[n]`

  bool operator==(const Allocation &) const = default;
};

/// The callee is malloc, operator new or one of their kin.
bool callsAllocator(const llvm::CallBase &call);

/// Leaves its findings as metadata, once. Optimised code tells less, so call this as early as can be.
void noteAllocations(llvm::Module &module, bool isOptimised);

class AllocationNotes {
public:
  explicit AllocationNotes(const llvm::Module &module);

  /// Follows the block out through the wrappers that were inlined, and counts them. `isReturned` is for the function
  /// that the call is in now. None if the call does not look as if it could yield a block.
  std::optional<Allocation> find(const llvm::CallBase &call, uint32_t &wrappers) const;

  const BlockHolders holders;

private:
  using Key = std::tuple<const llvm::DISubprogram *, unsigned, unsigned, uint32_t>;

  llvm::DenseMap<Key, Allocation> byPosition_;
};

} // namespace memreel::instrument
