// Counts a function's instructions as the optimiser left them, whatever instrumenting then adds or replaces.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/ValueHandle.h>

namespace memreel::instrument {

/// How many of the original instructions each present one stands for.
using InstructionCounts = llvm::DenseMap<const llvm::Value *, uint32_t>;

class OriginalInstructions {
public:
  /// Leaves out what never runs: phis, fixed stack slots, and hints to the optimiser.
  explicit OriginalInstructions(llvm::Function &function);

  /// One that is gone is counted with its neighbour.
  InstructionCounts counts() const;

private:
  std::vector<std::vector<llvm::WeakVH>> blocks_;
};

} // namespace memreel::instrument
