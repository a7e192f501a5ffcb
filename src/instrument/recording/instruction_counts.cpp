#include "instrument/recording/instruction_counts.h"

#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

bool runs(const Instruction &instruction) {
  if (const auto *slot = dyn_cast<AllocaInst>(&instruction))
    return !slot->isStaticAlloca();
  if (const auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction))
    return !intrinsic->isAssumeLikeIntrinsic();
  return !isa<PHINode>(instruction);
}

} // namespace

OriginalInstructions::OriginalInstructions(Function &function) {
  for (BasicBlock &block : function) {
    std::vector<WeakVH> &handles = blocks_.emplace_back();
    for (Instruction &instruction : block)
      if (runs(instruction))
        handles.emplace_back(&instruction);
  }
}

InstructionCounts OriginalInstructions::counts() const {
  InstructionCounts counts;
  for (const std::vector<WeakVH> &handles : blocks_) {
    const Value *survivor = nullptr;
    uint32_t pending = 0;
    for (const WeakVH &handle : handles) {
      ++pending;
      if (handle)
        survivor = handle;
      if (survivor)
        counts[survivor] += std::exchange(pending, 0);
    }
  }
  return counts;
}

} // namespace memreel::instrument
