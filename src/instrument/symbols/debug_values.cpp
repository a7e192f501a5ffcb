#include "instrument/symbols/debug_values.h"

#include "instrument/recording/operations.h"
#include "instrument/recording/value_layout.h"
#include "instrument/symbols/printing_calls.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

using format::ActionKind;
using format::Opcode;
using format::Operand;

Operand inRegister(uint32_t index) { return {Operand::Register, index}; }

struct BinaryRule {
  uint64_t dwarfCode;
  Opcode opcode;
  bool isSigned = false;
};
constexpr BinaryRule kBinaryRules[] = {
    {dwarf::DW_OP_plus, Opcode::Add},
    {dwarf::DW_OP_minus, Opcode::Subtract},
    {dwarf::DW_OP_mul, Opcode::Multiply},
    {dwarf::DW_OP_div, Opcode::DivideSigned, true},
    {dwarf::DW_OP_mod, Opcode::RemainderSigned, true},
    {dwarf::DW_OP_and, Opcode::And},
    {dwarf::DW_OP_or, Opcode::Or},
    {dwarf::DW_OP_xor, Opcode::Xor},
    {dwarf::DW_OP_shl, Opcode::ShiftLeft},
    {dwarf::DW_OP_shr, Opcode::ShiftRight},
    {dwarf::DW_OP_shra, Opcode::ShiftRightSigned, true},
    {dwarf::DW_OP_eq, Opcode::Equal, true},
    {dwarf::DW_OP_ne, Opcode::NotEqual, true},
};

} // namespace

/// Turns a DWARF expression into operations. Each entry of its stack keeps the width of the IR value that it stands
/// for, since the optimiser writes an expression as if the arithmetic had that width.
class DebugValues::Expression {
public:
  Expression(DebugValues &values, const VariableRecord &record) : values_(values), record_(record) {}

  Binding evaluate() {
    bool isValue = false;
    bool isAddress = isDeclaration(record_);
    if (!record_.hasArgList() && !pushArgument(0))
      return failure_;
    for (const DIExpression::ExprOperand &operation : record_.getExpression()->expr_ops()) {
      const uint64_t code = operation.getOp();
      if (code == dwarf::DW_OP_LLVM_fragment)
        continue;
      if (code == dwarf::DW_OP_stack_value)
        isValue = true;
      else if (code == dwarf::DW_OP_deref && !isAddress)
        isAddress = true;
      else if ((isAddress && !isDeclaration(record_)) || !run(operation))
        return failure_;
    }
    if (stack_.size() != 1 || !(isValue || isAddress))
      return {};
    const uint32_t result = resized(stack_[0].operand, stack_[0].bits, 64).index();
    return isAddress ? Binding{ActionKind::BindAddress, result} : Binding{ActionKind::BindValue, result, 8};
  }

private:
  struct Entry {
    Operand operand;
    uint8_t bits;
    bool isConstant = false;
  };

  Operand resized(Operand operand, uint8_t from, uint8_t to, bool isSigned = false) {
    if (from == to && !operand.isConstant())
      return operand;
    return inRegister(
        values_.apply(isSigned && to > from ? Opcode::SignExtend : Opcode::Resize, operand, {}, to, from));
  }

  bool pushArgument(uint64_t index) {
    Value *value = index < record_.getNumVariableLocationOps() ? record_.getVariableLocationOp(index) : nullptr;
    const auto shape = value ? laneShapeOf(value->getType(), values_.plan_.layout) : std::nullopt;
    if (!shape || shape->lanes != 1 || shape->bits > 64)
      return false;
    const std::optional<uint32_t> found = values_.registerOf(value);
    if (found)
      stack_.push_back({inRegister(*found), static_cast<uint8_t>(shape->bits)});
    else
      failure_.kind = ActionKind::BindUnseen;
    return found.has_value();
  }

  void pushConstant(uint64_t number) { stack_.push_back({values_.literal(number), 64, true}); }

  bool combine(uint64_t code) {
    const auto *rule = find_if(kBinaryRules, [&](const BinaryRule &each) { return each.dwarfCode == code; });
    if (rule == std::end(kBinaryRules) || stack_.size() < 2)
      return false;
    const Entry right = stack_.pop_back_val();
    const Entry left = stack_.pop_back_val();
    const uint8_t bits = left.isConstant ? right.bits : right.isConstant ? left.bits : std::max(left.bits, right.bits);
    const uint8_t resultBits = rule->opcode >= Opcode::Equal ? 1 : bits;
    const Operand first = resized(left.operand, left.bits, bits, rule->isSigned);
    // Only the index of an address is narrower than what it is combined with, and that is signed.
    const Operand second = resized(right.operand, right.bits, bits, true);
    stack_.push_back({inRegister(values_.apply(rule->opcode, first, second, resultBits, bits)), resultBits});
    return true;
  }

  /// They come in pairs: from one width, and then to another.
  bool convert(uint64_t bits, uint64_t encoding) {
    if (stack_.empty() || bits == 0 || bits > 64)
      return false;
    Entry &top = stack_.back();
    top = {resized(top.operand, top.bits, bits, encoding == dwarf::DW_ATE_signed), static_cast<uint8_t>(bits)};
    return true;
  }

  bool run(const DIExpression::ExprOperand &operation) {
    switch (operation.getOp()) {
    case dwarf::DW_OP_LLVM_arg:
      return pushArgument(operation.getArg(0));
    case dwarf::DW_OP_constu:
    case dwarf::DW_OP_consts:
      pushConstant(operation.getArg(0));
      return true;
    case dwarf::DW_OP_plus_uconst:
      pushConstant(operation.getArg(0));
      return combine(dwarf::DW_OP_plus);
    case dwarf::DW_OP_not:
      pushConstant(UINT64_MAX);
      return combine(dwarf::DW_OP_xor);
    case dwarf::DW_OP_LLVM_convert:
      return convert(operation.getArg(0), operation.getArg(1));
    default:
      return combine(operation.getOp());
    }
  }

  DebugValues &values_;
  const VariableRecord &record_;
  SmallVector<Entry, 4> stack_;
  Binding failure_;
};

DebugValues::DebugValues(const Plan &plan, const BuiltRecipe &built, format::FunctionDebugInfo &info)
    : plan_(plan), built_(built), info_(info) {
  allocate(1); // never set, so whatever is copied from it is unseen
  uint32_t word = 0;
  for (const Value *value : built.linked)
    linked_[value] = std::exchange(word, word + words(value));

  SmallVector<Value *> pending;
  for (Instruction &instruction : instructions(plan.function)) {
    for (const VariableRecord &record : recordsAt(instruction))
      if (!record.isKillLocation())
        for (Value *value : record.location_ops())
          need(value, pending);
    if (printingOf(instruction))
      for (Value *argument : cast<CallBase>(instruction).args())
        need(argument, pending);
  }
  while (!pending.empty()) {
    auto *instruction = cast<Instruction>(pending.pop_back_val());
    if (auto *phi = dyn_cast<PHINode>(instruction)) {
      stages_[phi] = allocate(words(phi));
      for (Value *incoming : phi->incoming_values())
        need(incoming, pending);
    } else {
      for (const Operation &operation : operationsFor(*instruction))
        for (const Input &input : operation.inputs)
          need(input.value, pending);
    }
  }
}

uint32_t DebugValues::words(const Value *value) const { return wordsOf(value->getType(), plan_.layout); }

uint32_t DebugValues::allocate(uint32_t words) {
  return std::exchange(info_.operations.registers, info_.operations.registers + words);
}

bool DebugValues::isComputedHere(Value *value) const {
  auto *instruction = dyn_cast<Instruction>(value);
  return instruction && !plan_.slice.contains(value) && !plan_.given.contains(value) && !plan_.stepAt(*instruction);
}

void DebugValues::need(Value *value, SmallVectorImpl<Value *> &pending) {
  if (words(value) == 0)
    return;
  value = displacementOf(value, plan_.layout).base;
  if (isa<Constant>(value) || isStackVariable(value) || registers_.contains(value))
    return;
  registers_[value] = allocate(words(value));
  if (isComputedHere(value))
    pending.push_back(value);
}

void DebugValues::addAction(ActionKind kind, uint32_t target, uint32_t source, uint32_t size) {
  info_.actions.push_back({position_, static_cast<uint8_t>(kind), target, source, size});
}

void DebugValues::addOperation(const format::Instruction &instruction) {
  addAction(ActionKind::Compute, 0, info_.operations.instructions.size());
  info_.operations.instructions.push_back(instruction);
}

Operand DebugValues::literal(ArrayRef<uint64_t> words) {
  const Operand operand(Operand::Literal, info_.operations.literals.size());
  append_range(info_.operations.literals, words);
  return operand;
}

uint32_t DebugValues::apply(Opcode opcode, Operand left, Operand right, uint8_t bits, uint8_t fromBits) {
  const uint32_t result = allocate(1);
  addOperation(
      {.opcode = opcode, .bits = bits, .fromBits = fromBits, .lanes = 1, .result = result, .operands = {left, right}});
  return result;
}

void DebugValues::move(uint32_t to, std::optional<uint32_t> from, uint32_t count) {
  for (uint32_t word = 0; word < count; word += from ? count : 1)
    addOperation({.opcode = Opcode::Move,
                  .size = from ? count : 1,
                  .result = to + word,
                  .operands = {inRegister(from.value_or(0))}});
}

std::optional<uint32_t> DebugValues::homeOf(const Value *slot) const {
  const auto found = linked_.find(slot);
  return found == linked_.end() || isa<Constant>(slot) ? std::nullopt : std::optional(found->second);
}

std::optional<uint32_t> DebugValues::registerOfConstant(Value *value) {
  const auto known = isa<Constant>(value) ? literalWords(cast<Constant>(value), plan_.layout) : std::nullopt;
  if (!known && !linked_.contains(value))
    return std::nullopt;
  const uint32_t result = allocate(words(value));
  if (known)
    addOperation({.opcode = Opcode::Move, .size = words(value), .result = result, .operands = {literal(*known)}});
  else if (isa<Constant>(value))
    addAction(ActionKind::Capture, result, Operand(Operand::Linked, linked_[value]).encoded(), words(value));
  else
    addAction(ActionKind::TakeAddress, result, linked_[value], 1);
  return result;
}

std::optional<uint32_t> DebugValues::registerOf(Value *value) {
  if (words(value) == 0 || isa<UndefValue>(value))
    return std::nullopt;
  const auto [base, offset] = displacementOf(value, plan_.layout);
  const auto known = registers_.find(base);
  const std::optional<uint32_t> found = known != registers_.end() ? known->second : registerOfConstant(base);
  if (!found || offset == 0)
    return found;
  return apply(Opcode::Add, inRegister(*found), literal(static_cast<uint64_t>(offset)));
}

void DebugValues::capture(Value *value) {
  const auto target = registers_.find(value);
  const auto source = built_.registers.find(value);
  if (target != registers_.end() && source != built_.registers.end())
    addAction(ActionKind::Capture, target->second, inRegister(source->second).encoded(), words(value));
}

void DebugValues::defineArguments() {
  // The callee's copy of an argument that is passed by value is not where the caller's pointer points.
  for (Argument &argument : plan_.function.args())
    if (!argument.hasPassPointeeByValueCopyAttr())
      capture(&argument);
}

void DebugValues::compute(Instruction &instruction) {
  const uint32_t result = registers_.lookup(&instruction);
  auto operations = operationsFor(instruction);
  for (Operation &operation : operations) {
    for (const auto [index, input] : enumerate(operation.inputs)) {
      const std::optional<uint32_t> found = input.value == &instruction ? result : registerOf(input.value);
      if (!found)
        return move(result, std::nullopt, words(&instruction));
      operation.instruction.operands[index] = inRegister(*found + input.word);
    }
    operation.instruction.result += result;
    std::vector<uint32_t> &lists = info_.operations.lists;
    if (!operation.list.empty())
      operation.instruction.list = {static_cast<uint32_t>(lists.size()), static_cast<uint32_t>(operation.list.size())};
    append_range(lists, operation.list);
    addOperation(operation.instruction);
  }
  if (operations.empty())
    move(result, std::nullopt, words(&instruction));
}

void DebugValues::define(Instruction &instruction) {
  const Step *step = plan_.stepAt(instruction);
  if (step && ((step->opcode == Opcode::Load && !step->extent) ||
               (step->opcode == Opcode::Predict && !(step->flags & format::kReloads))))
    return capture(step->value);
  const auto target = registers_.find(&instruction);
  if (target == registers_.end())
    return;
  if (const auto stage = stages_.find(&instruction); stage != stages_.end())
    move(target->second, stage->second, words(&instruction));
  else if (isComputedHere(&instruction))
    compute(instruction);
  else if (step && !plan_.slice.contains(&instruction))
    addAction(ActionKind::TakeResult, target->second, 0, words(&instruction));
  else if (step || !plan_.given.contains(&instruction) || isa<PHINode, LandingPadInst>(instruction))
    capture(&instruction);
}

void DebugValues::passToPhis(BasicBlock &from, BasicBlock &to) {
  for (PHINode &phi : to.phis())
    if (const auto stage = stages_.find(&phi); stage != stages_.end())
      move(stage->second, registerOf(phi.getIncomingValueForBlock(&from)), words(&phi));
}

void DebugValues::describePrinting(Instruction &instruction) {
  const std::optional<Printing> printing = printingOf(instruction);
  if (!printing)
    return;
  for (Value *argument : cast<CallBase>(instruction).args()) {
    const uint32_t source = words(argument) == 1 ? registerOf(argument).value_or(0) : 0;
    addAction(ActionKind::Argument, 0, source, argument->getType()->isDoubleTy());
  }
  addAction(ActionKind::Print, static_cast<uint32_t>(printing->style), printing->argument);
  info_.flags |= format::kPrints;
}

DebugValues::Binding DebugValues::evaluate(const VariableRecord &record) {
  if (record.isKillLocation())
    return {};
  const DIExpression &expression = *record.getExpression();
  const bool isPlain =
      !record.hasArgList() && !isDeclaration(record) &&
      all_of(expression.expr_ops(), [](const DIExpression::ExprOperand &operation) {
        return operation.getOp() == dwarf::DW_OP_LLVM_fragment || operation.getOp() == dwarf::DW_OP_stack_value;
      });
  if (!isPlain)
    return Expression(*this, record).evaluate();
  Value *value = record.getVariableLocationOp(0);
  Type *type = value->getType();
  if (type->isAggregateType() || (type->isVectorTy() && !isDense(type, plan_.layout)))
    return {};
  const std::optional<uint32_t> found = registerOf(value);
  if (!found)
    return {ActionKind::BindUnseen};
  // A register holds zeros above a bool, or above the ten bytes of a long double. Of another value that is narrower
  // than its variable, nothing says what the other bytes are.
  const bool isPadded = type->isIntegerTy(1) || type->isX86_FP80Ty();
  return {ActionKind::BindValue, *found,
          isPadded ? 8 * words(value) : static_cast<uint32_t>(plan_.layout.getTypeStoreSize(type))};
}

} // namespace memreel::instrument
