// Which values a reader needs to go on from each resume point.
#include "instrument/recording/plan.h"

#include <llvm/IR/CFG.h>

using namespace llvm;

namespace memreel::instrument {

void planLiveValues(Plan &plan) {
  if (plan.points.empty())
    return;
  DenseMap<BasicBlock *, Value *> lastLiveIn;
  SmallVector<BasicBlock *> pending;
  for (const auto &[value, users] : plan.slice) {
    auto *definition = dyn_cast<Instruction>(value);
    BasicBlock *home = definition ? definition->getParent() : &plan.function.getEntryBlock();
    const bool setOnEntry = isa<PHINode, LandingPadInst>(value);
    if (Instruction *pin = plan.reloaded.lookup(value))
      pending.push_back(pin->getParent());
    else
      for (Instruction *user : users)
        pending.push_back(user->getParent());
    while (!pending.empty()) {
      BasicBlock *block = pending.pop_back_val();
      if ((block == home && !setOnEntry) || std::exchange(lastLiveIn[block], value) == value)
        continue;
      auto *const found = plan.points.find(block);
      ResumePoint *point = found == plan.points.end() ? nullptr : &found->second;
      if (point)
        point->live.insert(value == point->result ? point->live.begin() : point->live.end(), value);
      // What a landing needs is logged there, so nothing has to carry it that far.
      if (block != home && !(point && point->landing))
        append_range(pending, predecessors(block));
    }
  }
  // The recipe takes a result from the log even if only a landing needs it.
  for (auto &[block, point] : plan.points)
    if (point.result && plan.slice.contains(point.result) && !is_contained(point.live, point.result))
      point.live.insert(point.live.begin(), point.result);
}

} // namespace memreel::instrument
