#include "errors/memory/checked_function.h"

#include "errors/memory/checked_process.h"

#include <map>
#include <numeric>

namespace memreel::errors {
namespace {

using format::HintKind;
using format::Opcode;
using format::Operand;
using replay::Op;

constexpr Operand kFrame(Operand::Register, 0);
constexpr uint64_t kLargestVariable = 1ULL << 40;

Operand constantOf(const replay::Function &function, const format::Hint &hint) {
  return function.linked({Operand::Linked, hint.a});
}

} // namespace

CheckedFunction::CheckedFunction(const replay::Function &itsFunction, CheckedProcess &process)
    : function(itsFunction), module(process.names().trace().contents().catalog().module(function.module)),
      constantShadows(function.constants.size()), variablesByConstant(function.constants.size(), kNone) {
  addVariables(process);
  addHints();
  for (const Op &op : function.ops) {
    CheckedOp &prepared = ops.emplace_back(prepare(op));
    if (!hintsAt(indexOf(op)).empty())
      prepared.unhinted = std::exchange(prepared.handler, Handler::Hinted);
    if (op.opcode == Opcode::Call && replay::calleeName(*op.site).starts_with("__memreel_pool_"))
      process.notePoolFunction(locationOf(op).function);
  }
}

void CheckedFunction::addVariables(CheckedProcess &process) {
  const names::FrameLayout *layout = process.program().frameOf(function.id);
  std::unordered_map<uint32_t, const names::Shape *> shapes;
  for (const names::Slot &slot : layout ? std::span(layout->slots) : std::span<const names::Slot>())
    shapes[slot.linked] = slot.shape;
  std::vector<StackVariable *> added;
  for (const format::Hint &hint : function.recipe->hints) {
    if (hint.kind > HintKind::ScopeBegins)
      continue;
    const uint32_t constant = constantOf(function, hint).index();
    const auto offset = static_cast<int64_t>(function.constants[constant]);
    if (hint.kind == HintKind::Global)
      constantShadows[constant].tag = process.tagOfGlobal(function.constants[constant], hint.b);
    if (hint.kind != HintKind::Local || hint.b > kLargestVariable || offset + kLargestVariable > 2 * kLargestVariable)
      continue;
    const names::Shape *shape = shapes[hint.a];
    const SourceLocation *declared = shape ? shape->declaration->location : nullptr;
    low = added.empty() ? offset : std::min(low, offset);
    high = std::max<int64_t>(added.empty() ? offset : high, offset + hint.b);
    variablesByConstant[constant] = added.size();
    added.push_back(
        &process.addVariable({.offset = offset,
                              .size = hint.b,
                              .shape = shape,
                              .location = declared ? declared : &module.location(function.recipe->location)}));
  }
  for (const format::Hint &hint : function.recipe->hints)
    if (const auto variable =
            hint.kind == HintKind::ScopeBegins ? variableAt(constantOf(function, hint)) : std::nullopt)
      added[*variable]->hasScope = true;
  variables.assign(added.begin(), added.end());
}

/// A scope's hint gets the index of its variable as `a`.
void CheckedFunction::addHints() {
  std::multimap<uint32_t, format::Hint> byInstruction;
  for (format::Hint hint : function.recipe->hints) {
    if (hint.kind == HintKind::ScopeBegins || hint.kind == HintKind::ScopeEnds)
      hint.a = variableAt(constantOf(function, hint)).value_or(kNone);
    else if (hint.hasOperand())
      hint.a = function.linked(Operand::decode(hint.a)).encoded();
    if (hint.kind >= HintKind::ScopeBegins && hint.kind <= HintKind::IndexesField && hint.a != kNone)
      byInstruction.emplace(hint.instruction, hint);
  }
  if (byInstruction.empty())
    return;
  hintStarts.resize(function.ops.size() + 1);
  for (const auto &[instruction, hint] : byInstruction) {
    hints.push_back(hint);
    ++hintStarts[instruction + 1];
  }
  std::partial_sum(hintStarts.begin(), hintStarts.end(), hintStarts.begin());
}

void CheckedFunction::prepareAccess(const Op &op, CheckedOp &prepared) const {
  const bool loads = op.opcode == Opcode::Load;
  prepared.b = op.operands[3];
  prepared.size = op.size;
  prepared.offset = static_cast<int32_t>(op.offset);
  if (op.operands[2])
    return;
  if (!op.operands[1]) {
    prepared.handler = loads ? Handler::Load : Handler::Store;
  } else if (const auto variable = variableAt(op.operands[1]);
             variable && op.immediate >= 0 && uint64_t{op.size} + op.immediate <= variables[*variable]->size) {
    prepared.handler = loads ? Handler::LoadLocal : Handler::StoreLocal;
    prepared.target = *variable;
  }
}

CheckedOp CheckedFunction::prepare(const Op &op) const {
  CheckedOp prepared{
      .result = op.result, .a = op.operands[0], .b = op.operands[1], .target = op.target, .offset = op.immediate};
  const auto handledBy = [&](Handler handler) { return prepared.handler = handler, prepared; };
  const bool isScalar = op.lanes == 1 && std::max(op.bits, op.fromBits) <= 64;
  switch (op.opcode) {
  case Opcode::Move:
    return handledBy(op.size == 1 && op.immediate != format::kFreezes ? Handler::Move : Handler::General);
  case Opcode::Choose:
    prepared.target = op.operands[2].encoded();
    return handledBy(op.size == 1 ? Handler::Choose : Handler::General);
  case Opcode::Add:
    if (const auto variable = op.operands[0] == kFrame ? variableAt(op.operands[1]) : std::nullopt;
        variable && isScalar) {
      prepared.target = *variable;
      return handledBy(Handler::TakeAddress);
    }
    if (isScalar && op.bits == 64 && op.operands[1].isConstant() && constantShadows[op.operands[1].index()].isPlain())
      return handledBy(Handler::Displace);
    break;
  case Opcode::AddScaled:
    return handledBy(isScalar && op.bits == 64 ? Handler::AddScaled : Handler::General);
  case Opcode::Jump:
    return handledBy(Handler::Jump);
  case Opcode::Branch:
    return handledBy(Handler::Branch);
  case Opcode::Switch:
    return handledBy(Handler::Switch);
  case Opcode::Tick:
    return handledBy(op.site->note == format::Note::None ? Handler::Idle : Handler::Stop);
  case Opcode::Load:
  case Opcode::Store:
    prepareAccess(op, prepared);
    return prepared;
  default:
    break;
  }
  if (isScalar && op.opcode < Opcode::FunnelLeft)
    return handledBy(static_cast<Handler>(static_cast<uint8_t>(Handler::Scalar) + static_cast<uint8_t>(op.opcode)));
  return handledBy(op.opcode < Opcode::Load ? Handler::General : Handler::Stop);
}

} // namespace memreel::errors
