#include "instrument/recording/hints.h"

#include "instrument/accesses.h"
#include "instrument/recording/operations.h"
#include "instrument/recording/plan_calls.h"
#include "instrument/recording/value_layout.h"
#include "instrument/symbols/array_fields.h"

#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

using format::HintKind;
using Hints = SmallVector<PlannedHint, 2>;

constexpr unsigned kDeepestFreeArithmetic = 4;

bool isOneWord(const Value *value, const DataLayout &layout) {
  return !value->getType()->isAggregateType() && wordsOf(value->getType(), layout) == 1;
}

/// Whether the reader can have the value with no further tick or logged result.
bool isFree(const Plan &plan, Value *value, unsigned depth = 0) {
  value = displacementOf(value, plan.layout).base;
  if (isa<Constant>(value) || plan.given.contains(value) || plan.slice.contains(value))
    return !plan.loose.contains(value) &&
           (!value->getType()->isFPOrFPVectorTy() || !isa<Instruction>(value) || plan.given.contains(value));
  if (isStackVariable(value) || isa<Argument>(value))
    return !isa<Argument>(value) || !cast<Argument>(value)->hasPassPointeeByValueCopyAttr();
  auto *instruction = dyn_cast<Instruction>(value);
  return instruction && depth < kDeepestFreeArithmetic && value->getType()->isIntegerTy() &&
         isa<BinaryOperator, CastInst, ICmpInst, SelectInst>(value) && !operationsFor(*instruction).empty() &&
         !instruction->isIntDivRem() &&
         all_of(
             instruction->operands(),
             [&](Value *operand) { return operand->getType()->isIntOrPtrTy() && isFree(plan, operand, depth + 1); });
}

void addEscapes(const Plan &plan, Instruction &instruction, Hints &hints) {
  auto *call = dyn_cast<CallBase>(&instruction);
  for (Value *operand : call ? call->args() : instruction.operands())
    if (Type *type = operand->getType(); isOneWord(operand, plan.layout) && !isa<ConstantData>(operand) &&
                                         (type->isPointerTy() || isa<PtrToIntOperator>(operand)))
      hints.push_back({HintKind::Escapes, operand});
}

void addFieldHints(Instruction &instruction, Hints &hints) {
  if (const std::optional<IndexedField> field = indexedFieldOf(instruction))
    hints.push_back({HintKind::IndexesField, nullptr, field->offset, field->bytes, field->structBytes, true});
  for (const auto &[position, room] : fieldRoomsOf(instruction))
    hints.push_back({.kind = HintKind::PassesField,
                     .value = cast<CallBase>(instruction).getArgOperand(position),
                     .b = room,
                     .waitsForTick = true});
}

} // namespace

Hints hintsBefore(const Plan &plan, Instruction &instruction) {
  Hints hints;
  auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction);
  auto *allocation = dyn_cast<AllocaInst>(&instruction);
  if (instruction.isLifetimeStartOrEnd()) {
    const bool begins = intrinsic->getIntrinsicID() == Intrinsic::lifetime_start;
    if (Value *variable = intrinsic->args().end()[-1]; isStackVariable(variable))
      hints.push_back({begins ? HintKind::ScopeBegins : HintKind::ScopeEnds, variable});
  } else if (allocation && !isStackVariable(allocation)) {
    const TypeSize element = plan.layout.getTypeAllocSize(allocation->getAllocatedType());
    if (!element.isScalable() && isOneWord(allocation->getArraySize(), plan.layout) && !allocation->use_empty())
      hints.push_back({HintKind::Allocates, allocation->getArraySize(), element.getFixedValue()});
  } else if (intrinsic && intrinsic->getIntrinsicID() == Intrinsic::stackrestore) {
    hints.push_back({HintKind::RestoresStack});
  } else if (untracedReason(instruction)) {
    addEscapes(plan, instruction, hints);
  } else {
    addFieldHints(instruction, hints);
  }
  return hints;
}

Hints hintsForArguments(const Plan &plan, Instruction &instruction) {
  auto *call = dyn_cast<CallBase>(&instruction);
  const Step *step = call && !call->isInlineAsm() ? plan.stepAt(instruction) : nullptr;
  if (!step || step->opcode != format::Opcode::Call || !step->untracedCallee)
    return {};
  Hints hints;
  for (const Use &argument : call->args()) {
    const auto isThisOne = [&](const format::PointerArgument &each) {
      return each.position == argument.getOperandNo();
    };
    Value *value = argument;
    while (isa<ZExtInst, SExtInst, FPExtInst>(value))
      value = cast<Instruction>(value)->getOperand(0);
    if (call->paramHasAttr(argument.getOperandNo(), Attribute::NoUndef) && !isa<ConstantData>(value) &&
        isOneWord(value, plan.layout) && none_of(step->untracedCallee->pointers, isThisOne) && isFree(plan, value))
      hints.push_back({HintKind::Passes, value});
  }
  return hints;
}

std::optional<uint64_t> boundsOfGlobal(const Value &constant, const DataLayout &layout) {
  const auto *variable = dyn_cast<GlobalVariable>(&constant);
  // A program may walk from one variable of a section to the next, or start from a symbol that the linker defines.
  if (!variable || variable->hasSection() || variable->isThreadLocal() || !variable->getValueType()->isSized())
    return std::nullopt;
  if (variable->hasDefinitiveInitializer())
    return layout.getTypeAllocSize(variable->getValueType()).getKnownMinValue();
  const StringRef name = variable->getName();
  const bool isLinkers =
      (name.starts_with("_") && !name.starts_with("_Z")) || name == "end" || name == "edata" || name == "data_start";
  return isLinkers ? std::nullopt : std::optional<uint64_t>(0);
}

} // namespace memreel::instrument
