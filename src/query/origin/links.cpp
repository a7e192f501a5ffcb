// Links between functions, and to what has no operation behind it.
#include "query/origin/links.h"

#include "format/abi.h"
#include "replay/control_flow.h"

#include <algorithm>

namespace memreel::query {
namespace {

using format::Opcode;
using replay::Op;
using replay::StepKind;

constexpr uint32_t kWordBits = 64;

bool isLinked(const Op &op, format::Operand operand) {
  return operand.isConstant() && operand.index() >= op.function->recipe->literals.size();
}

/// A function that polls, or gets a copy of an argument, is entered by an event though traced code called it.
bool leadsTo(const ReverseStepper &stepper, const StepRef &call, const replay::Function &callee) {
  const Op &op = *call->op;
  if (!call->runs(Opcode::Call) || replay::callsLibrary(op) || op.list.count != callee.parameterWords)
    return false;
  const replay::Catalog &catalog = stepper.trace().contents().catalog();
  const replay::FunctionEntry *entry = catalog.byId(callee.id);
  const format::FunctionDefinition &definition = entry->definition;
  if (op.flags & format::kDirect)
    return definition.module == op.function->module && definition.index == static_cast<uint32_t>(op.immediate);
  return catalog.byToken(definition.process, abi::callToken(call.word(0), op.immediate)) == entry;
}

Link explainParameter(ReverseStepper &stepper, const StepRef &entry, Bits bits) {
  const std::optional<StepRef> call = stepper.previous(entry);
  if (!call && entry->depth > 0)
    return {LinkKind::Lost, entry, entry->op, bits};
  if (!call || !leadsTo(stepper, *call, entry->function()))
    return {LinkKind::UntracedArgument, entry, entry->op, bits};
  Link link{LinkKind::Passed, *call, (*call)->op, bits};
  for (uint32_t bit = bits.first; bit < bits.end();) {
    const uint32_t word = bit / kWordBits;
    const uint32_t count = std::min(bits.end(), (word + 1) * kWordBits) - bit;
    if (call->word(replay::kFirstArgument + word) != entry.result()[word])
      return {LinkKind::Address, entry, entry->op, bits}; // of the callee's copy of the argument
    link.inputs.push_back({*call, replay::kFirstArgument + word, {bit % kWordBits, count}});
    bit += count;
  }
  return link;
}

/// Untraced code may have called back, and then the last Return before the result is not the callee's.
bool callsTracedCode(ReverseStepper &stepper, const StepRef &back, const Op &call) {
  if (call.flags & format::kDirect)
    return true;
  if (replay::callsLibrary(call))
    return false;
  uint64_t address = 0;
  if (call.operands[0].isConstant()) {
    address = call.function->constants[call.operands[0].index()];
  } else {
    const std::optional<StepRef> setter = stepper.setterOf(back, call.operands[0].index());
    if (!setter || (*setter)->kind == StepKind::Resume)
      return false;
    const uint32_t word = call.operands[0].index() - ((*setter)->kind == StepKind::Entry ? 1 : (*setter)->op->result);
    if (word >= setter->result().size())
      return false;
    address = setter->result()[word];
  }
  return stepper.trace().contents().catalog().byToken(stepper.processOf(back),
                                                      abi::callToken(address, call.immediate)) != nullptr;
}

Link explainResult(ReverseStepper &stepper, const StepRef &back, const Op &call, Bits bits,
                   const OperandBits &operandBits) {
  std::optional<StepRef> last = stepper.previous(back);
  if (last && (*last)->runs(Opcode::Return) && (*last)->depth > back->depth &&
      bits.end() <= (*last)->op->size * kWordBits) {
    const OperandBits returned{*last, 0, bits};
    if (returned.value() == operandBits.value() && callsTracedCode(stepper, back, call))
      return {LinkKind::Returned, *last, (*last)->op, bits, {returned}};
  }
  if (!last && (call.flags & format::kDirect))
    return {LinkKind::Lost, back, &call, bits};
  // A traced callee may have ended with a tail call.
  if (last && (*last)->runs(Opcode::Call) && ((*last)->op == &call || ((*last)->op->flags & format::kTail)))
    return {LinkKind::UntracedResult, *last, (*last)->op, bits};
  return {LinkKind::UntracedResult, back, &call, bits};
}

Link explainResume(ReverseStepper &stepper, const StepRef &resume, uint32_t firstBit, const OperandBits &operandBits) {
  const uint32_t index = firstBit / kWordBits;
  if (const Op *call = stepper.returningCall(*resume); call && index - call->result < call->size)
    return explainResult(stepper, resume, *call, {firstBit - call->result * kWordBits, operandBits.bits.count},
                         operandBits);
  const Op &there = resume->function().ops[resume->function().recipe->points[resume->part].instruction];
  return {stepper.isGivenAt(*resume, index) ? LinkKind::Thrown : LinkKind::Lost, resume, &there, operandBits.bits};
}

} // namespace

std::vector<uint8_t> extractBits(std::span<const uint8_t> bytes, Bits bits) {
  std::vector<uint8_t> value((bits.count + 7) / 8);
  const auto byte = [&](size_t index) -> unsigned { return index < bytes.size() ? bytes[index] : 0; };
  for (size_t i = 0; i < value.size(); ++i)
    value[i] = (byte(bits.firstByte() + i) | byte(bits.firstByte() + i + 1) << 8) >> bits.first % 8;
  if (bits.count % 8 != 0)
    value.back() &= (1U << bits.count % 8) - 1;
  return value;
}

std::vector<uint8_t> extractBits(std::span<const uint64_t> words, Bits bits) {
  return extractBits({reinterpret_cast<const uint8_t *>(words.data()), words.size_bytes()}, bits);
}

std::vector<uint8_t> OperandBits::value() const { return extractBits(use.input(input), bits); }

std::optional<OperandBits> originalOfCopy(ReverseStepper &stepper, const StepRef &predict) {
  const uint32_t index = predict->op->result;
  const std::optional<StepRef> entry = stepper.setterOf(predict, index);
  if (!entry || (*entry)->kind != StepKind::Entry)
    return std::nullopt;
  const std::optional<StepRef> call = stepper.previous(*entry);
  if (!call || !leadsTo(stepper, *call, predict->function()))
    return std::nullopt;
  return OperandBits{*call, replay::kFirstArgument + index - 1, {0, kWordBits}};
}

Link linkOf(ReverseStepper &stepper, const OperandBits &operandBits) {
  const Op &user = *operandBits.use->op;
  const format::Operand operand = replay::inputOperand(user, operandBits.input);
  if (operand.isConstant())
    return {isLinked(user, operand) ? LinkKind::Address : LinkKind::Constant, operandBits.use, &user, operandBits.bits};
  if (operand.index() == 0)
    return {LinkKind::Address, operandBits.use, &user, operandBits.bits};

  const uint32_t firstBit = operand.index() * kWordBits + operandBits.bits.first;
  const std::optional<StepRef> setter = stepper.setterOf(operandBits.use, firstBit / kWordBits);
  if (!setter)
    return {LinkKind::Lost, operandBits.use, &user, operandBits.bits};
  const Op &op = *(*setter)->op;
  if ((*setter)->kind == StepKind::Resume)
    return explainResume(stepper, *setter, firstBit, operandBits);

  const bool isEntry = (*setter)->kind == StepKind::Entry;
  const Bits bits{firstBit - (isEntry ? 1 : op.result) * kWordBits, operandBits.bits.count};
  // The words of a struct may have been set one by one.
  if (const uint32_t inWord = kWordBits - firstBit % kWordBits;
      operandBits.bits.count > inWord &&
      (bits.end() > setter->result().size() * kWordBits || op.opcode == Opcode::Move)) {
    const auto last = stepper.setterOf(operandBits.use, (firstBit + operandBits.bits.count - 1) / kWordBits);
    if (!last || (*last)->op != &op || bits.end() > setter->result().size() * kWordBits) {
      const OperandBits low{operandBits.use, operandBits.input, {operandBits.bits.first, inWord}};
      const OperandBits high{operandBits.use, operandBits.input, {low.bits.end(), operandBits.bits.count - inWord}};
      return {LinkKind::Moved, operandBits.use, &user, operandBits.bits, {low, high}};
    }
  }
  if (bits.end() > setter->result().size() * kWordBits)
    return {LinkKind::Lost, *setter, &op, bits};
  if (isEntry)
    return explainParameter(stepper, *setter, bits);
  switch (op.opcode) {
  case Opcode::Call:
    return explainResult(stepper, *setter, op, bits, operandBits);
  case Opcode::Load:
    if (bits.first >= op.size * 8)
      return {LinkKind::Constant, *setter, &op, bits};
    return {LinkKind::Loaded, *setter, &op, {bits.first, std::min(bits.end(), op.size * 8) - bits.first}};
  case Opcode::Predict: {
    const replay::LogCause cause = op.site->logs;
    const bool isAddress = cause == replay::LogCause::StackAddress || cause == replay::LogCause::ThreadLocalAddress;
    return {isAddress ? LinkKind::Address : LinkKind::Unexplained, *setter, &op, bits};
  }
  default:
    break;
  }
  Link link = explainOperation(stepper, *setter, bits);
  const auto givesAddress = [&](format::Operand each) {
    return isLinked(op, each) || each == format::Operand(format::Operand::Register, 0);
  };
  if (link.kind == LinkKind::Constant && op.opcode == Opcode::Add && std::ranges::any_of(op.operands, givesAddress))
    link.kind = LinkKind::Address;
  return link;
}

} // namespace memreel::query
