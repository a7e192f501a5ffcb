#include "checker/checked_function.h"

#include "checker/checked_process.h"

#include <map>
#include <numeric>

namespace memreel::checker {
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
    variablesByOp.push_back(findVariable(op));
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

uint32_t CheckedFunction::findVariable(const Op &op) const {
  const bool isAccess = op.opcode == Opcode::Load || op.opcode == Opcode::Store;
  const bool takesAddress = op.opcode == Opcode::Add && op.operands[0] == kFrame && op.lanes == 1 && op.bits <= 64;
  const std::optional<uint32_t> variable = isAccess || takesAddress ? variableAt(op.operands[1]) : std::nullopt;
  const bool isWithin =
      variable &&
      (takesAddress || (op.immediate >= 0 && uint64_t{op.size} + op.immediate <= variables[*variable]->size));
  return isWithin ? *variable : kNone;
}

} // namespace memreel::checker
