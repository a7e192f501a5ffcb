// Each call has cold code that logs every live value, so N values that outlive N calls would take N * N stores to
// compile. In such a function, a long-lived value is not logged at calls. It is put in a slot of the mirror where it is
// made, and predicted from there before each use, which is logged only if the slot has changed or an epoch has begun.
#include "instrument/recording/plan.h"
#include "instrument/recording/value_layout.h"

#include <llvm/IR/CFG.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

using format::Opcode;

/// A function is left alone while its calls log no more than this each, on average, beyond a fixed allowance.
constexpr uint64_t kValuesPerCall = 16;
constexpr uint64_t kAllowance = 512;
/// A reload takes about as much code as logging a value at this many calls.
constexpr uint64_t kCallsPerReload = 8;

class CallCounter {
public:
  explicit CallCounter(Plan &plan) : plan_(plan) {
    for (BasicBlock &block : plan.function) {
      uint64_t calls = 0;
      for (Instruction &instruction : block) {
        callsBefore_[&instruction] = calls;
        const Step *step = plan.stepAt(instruction);
        calls += step && step->opcode == Opcode::Call && step->callKind != CallKind::Quiet;
      }
      callsIn_[&block] = calls;
      total_ += calls;
    }
  }

  uint64_t total() const { return total_; }

  /// How many calls `value` is live across. It stops counting once that is more than `limit`.
  uint64_t crossedBy(Value *value, ArrayRef<Instruction *> users, uint64_t limit) const {
    auto *definition = dyn_cast<Instruction>(value);
    BasicBlock *home = definition ? definition->getParent() : &plan_.function.getEntryBlock();
    DenseMap<BasicBlock *, uint64_t> liveUpTo{{home, callsBefore_.lookup(definition)}};
    SmallVector<std::pair<BasicBlock *, uint64_t>> pending;
    for (Instruction *user : users)
      pending.emplace_back(user->getParent(), callsBefore_.lookup(user));
    uint64_t crossed = 0;
    while (!pending.empty() && crossed <= limit) {
      const auto [block, calls] = pending.pop_back_val();
      const auto [known, isNew] = liveUpTo.try_emplace(block, 0);
      if (calls > known->second)
        crossed += calls - std::exchange(known->second, calls);
      if (isNew)
        for (BasicBlock *from : predecessors(block))
          pending.emplace_back(from, callsIn_.lookup(from));
    }
    return crossed;
  }

private:
  const Plan &plan_;
  DenseMap<const Instruction *, uint64_t> callsBefore_;
  DenseMap<const BasicBlock *, uint64_t> callsIn_;
  uint64_t total_ = 0;
};

bool logsTooMuch(const Plan &plan, const CallCounter &calls) {
  const uint64_t limit = kValuesPerCall * calls.total() + kAllowance;
  uint64_t logged = 0;
  for (const auto &[value, users] : plan.slice) {
    logged += calls.crossedBy(value, users, limit - logged);
    if (logged > limit)
      return true;
  }
  return false;
}

/// The reader's register for a value is set by its step, if it has one, and that may stand after the instruction.
DenseMap<const Value *, Instruction *> settersOf(Plan &plan) {
  DenseMap<const Value *, Instruction *> setters;
  for (const auto &[anchor, step] : plan.steps)
    if (step.opcode == Opcode::Load || step.opcode == Opcode::Predict)
      setters[step.value] = anchor;
  return setters;
}

BasicBlock::iterator whereKnown(Plan &plan, Value *value, Instruction *setter) {
  if (setter)
    return std::next(setter->getIterator());
  if (auto *instruction = dyn_cast<Instruction>(value))
    return *instruction->getInsertionPointAfterDef();
  return plan.function.getEntryBlock().getSingleSuccessor()->begin();
}

} // namespace

void planReloads(Plan &plan) {
  const CallCounter calls(plan);
  if (!logsTooMuch(plan, calls))
    return;
  SmallVector<Value *> longLived;
  for (const auto &[value, users] : plan.slice) {
    const uint64_t limit = kCallsPerReload * (users.size() + 1);
    if (!value->getType()->isAggregateType() && !isa<CallBrInst>(value) && !plan.loose.contains(value) &&
        calls.crossedBy(value, users, limit) > limit)
      longLived.push_back(value);
  }
  const auto setters = settersOf(plan);
  for (Value *value : longLived) {
    const uint32_t slot = plan.takeSlot(wordsOf(value->getType(), plan.layout));
    for (Instruction *user : plan.slice[value]) {
      if (user == value)
        continue;
      IRBuilder<> builder(user);
      plan.addStep(builder, {.opcode = Opcode::Predict, .flags = format::kReloads, .value = value, .slot = slot});
    }
    const BasicBlock::iterator place = whereKnown(plan, value, setters.lookup(value));
    IRBuilder<> builder(&*place);
    plan.addStep(builder, {.opcode = Opcode::Pin, .value = value, .slot = slot});
    plan.reloaded[value] = place->getPrevNode();
  }
}

} // namespace memreel::instrument
