// Finds the values that a reader needs: those behind addresses, stored values, branches, arguments and results.
// Branches are never logged, because the reader knows every value that they depend on.
#include "format/limits.h"
#include "format/log.h"
#include "instrument/recording/divisions.h"
#include "instrument/recording/hints.h"
#include "instrument/recording/operations.h"
#include "instrument/recording/plan_calls.h"
#include "instrument/recording/value_layout.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/Support/xxhash.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

using format::Opcode;

class Slicer {
public:
  explicit Slicer(Plan &plan) : plan_(plan) {}

  void run() {
    for (Instruction &instruction : instructions(plan_.function)) {
      if (const Step *step = plan_.stepAt(instruction))
        needInputs(instruction, *step);
      const auto *branch = dyn_cast<BranchInst>(&instruction);
      if ((branch && branch->isConditional()) || isa<SwitchInst, IndirectBrInst>(instruction))
        need(instruction.getOperand(0), instruction);
      if (mayTrapInDividing(instruction))
        need(&instruction, instruction);
      addHints(instruction, hintsBefore(plan_, instruction));
    }
    explainPending();
    for (Instruction &instruction : instructions(plan_.function))
      addHints(instruction, hintsForArguments(plan_, instruction));
    explainPending();
    if (needsFrame_)
      predict(plan_.frame, firstInstruction());
    findLooseValues();
    pinLooseValues();
  }

private:
  Instruction &firstInstruction() { return plan_.function.getEntryBlock().getSingleSuccessor()->front(); }

  void need(Value *value, Instruction &user) {
    if (!value || wordsOf(value->getType(), plan_.layout) == 0)
      return;
    value = displacementOf(value, plan_.layout).base;
    needsFrame_ |= isStackVariable(value);
    if (isa<Constant>(value) || isStackVariable(value))
      return;
    auto &users = plan_.slice[value];
    if (users.empty())
      pending_.push_back(value);
    users.push_back(&user);
  }

  void explainPending() {
    while (!pending_.empty())
      explain(*pending_.pop_back_val());
  }

  void addHints(Instruction &instruction, ArrayRef<PlannedHint> hints) {
    for (const PlannedHint &hint : hints) {
      plan_.hints[&instruction].push_back(hint);
      if (format::Hint{.kind = hint.kind}.hasOperand())
        need(hint.value, instruction);
    }
  }

  void needInputs(Instruction &anchor, const Step &step) {
    need(step.address, anchor);
    need(step.extent, anchor);
    if (step.opcode != Opcode::Load)
      need(step.value, anchor);
    if (step.opcode != Opcode::Call || !isa<CallBase>(anchor))
      return;
    auto &call = cast<CallBase>(anchor);
    for (const unsigned i : listedArguments(call, step.callKind))
      need(call.getArgOperand(i), call);
    if (step.callKind == CallKind::Announced)
      need(call.getCalledOperand(), call);
  }

  void explain(Value &value) {
    if (plan_.given.contains(&value))
      return;
    auto *instruction = dyn_cast<Instruction>(&value);
    if (!instruction) {
      // The callee's copy of such an argument is not where the caller's pointer points.
      if (cast<Argument>(value).hasPassPointeeByValueCopyAttr())
        predict(&value, firstInstruction());
      needsFrame_ |= cast<Argument>(value).hasByValAttr(); // to name it
    } else if (plan_.stepAt(*instruction) || isa<LandingPadInst>(value) ||
               (isa<PHINode>(value) && instruction->getParent()->isLandingPad())) {
      plan_.given.insert(&value);
    } else if (auto *phi = dyn_cast<PHINode>(instruction)) {
      for (const Use &incoming : phi->incoming_values()) {
        Instruction &jump = *phi->getIncomingBlock(incoming)->getTerminator();
        need(incoming, jump);
        if (jump.getNumSuccessors() > 1 || isa<IndirectBrInst, SwitchInst>(jump))
          plan_.setsPhis.insert(displacementOf(incoming, plan_.layout).base);
      }
    } else {
      explainOperation(*instruction);
    }
  }

  void explainOperation(Instruction &instruction) {
    const auto operations = operationsFor(instruction);
    if (operations.empty())
      predict(&instruction, *instruction.getNextNode(), instruction.getDebugLoc());
    for (const Operation &operation : operations)
      for (const Input &input : operation.inputs)
        if (input.value != &instruction)
          need(input.value, instruction);
  }

  /// The guess is what the slot last held, which is right for thread-local and most stack addresses.
  void predict(Value *value, Instruction &before, const DebugLoc &location = {}) {
    IRBuilder<> builder(&before);
    builder.SetCurrentDebugLocation(location);
    const uint32_t slot = plan_.takeSlot(wordsOf(value->getType(), plan_.layout));
    plan_.addStep(builder, {.opcode = Opcode::Predict, .value = value, .slot = slot});
    plan_.given.insert(value);
  }

  bool isComputed(Value *value) const {
    return isa<Instruction>(value) && plan_.slice.contains(value) && !plan_.given.contains(value);
  }

  void findLooseValues() {
    const auto loosen = [&](Value *value, NaNBits by) {
      if (isComputed(value) && value->getType()->isFPOrFPVectorTy() && nanBitsIn(*cast<Instruction>(value)) == by &&
          plan_.loose.insert(value).second)
        pending_.push_back(value);
    };
    for (const auto &entry : plan_.slice)
      loosen(entry.first, NaNBits::Generated);
    while (!pending_.empty())
      for (User *user : pending_.pop_back_val()->users())
        loosen(user, NaNBits::Passed);
  }

  /// Whether a value is a NaN replays exactly, so its bits are logged only where they leave floating point.
  void pinLooseValues() {
    for (auto &[value, users] : plan_.slice) {
      if (!plan_.loose.contains(value))
        continue;
      for (Instruction *user : users) {
        const auto step = plan_.steps.find(user);
        const bool isStep = step != plan_.steps.end();
        if (isStep && step->second.opcode == Opcode::Store) {
          step->second.mayBeNaN = true;
        } else if (isStep || (!user->isTerminator() && nanBitsIn(*user) == NaNBits::Matter)) {
          IRBuilder<> builder(user);
          plan_.addStep(builder, {.opcode = Opcode::Pin, .value = value, .mayBeNaN = true});
        }
      }
    }
  }

  Plan &plan_;
  SmallVector<Value *> pending_;
  bool needsFrame_ = false;
};

} // namespace

uint32_t Plan::takeSlot(uint32_t words) {
  constexpr uint32_t kSlotWords = (format::kSlotBytes - format::kFirstFreeSlot - format::kMaxValueBytes) / 8;
  const uint64_t word = xxh3_64bits(function.getName()) + std::exchange(slotWordsTaken, slotWordsTaken + words);
  return format::kFirstFreeSlot + 8 * (word % kSlotWords);
}

void planSlice(Plan &plan) { Slicer(plan).run(); }

} // namespace memreel::instrument
