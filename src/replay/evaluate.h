// Interprets the operations that take no tick and do not jump.
#pragma once

#include "replay/program.h"

#include <algorithm>

namespace memreel::replay {

inline const uint64_t *wordsAt(format::Operand operand, const Function &function, const uint64_t *registers) {
  return (operand.isConstant() ? function.constants.data() : registers) + operand.index();
}

/// Where a Switch goes on.
inline const Op *switchTarget(const Op &op, uint64_t value) {
  const auto cases = std::span(op.function->cases).subspan(op.list.first, op.list.count);
  const auto found = std::ranges::lower_bound(cases, value, {}, &SwitchCase::value);
  return found != cases.end() && found->value == value ? op.function->ops.data() + found->target : &op + 1;
}

/// Where a Jump, Branch or Switch goes on.
inline const Op *jumpTarget(const Op &op, const uint64_t *registers) {
  const Op *code = op.function->ops.data();
  if (op.opcode == format::Opcode::Jump)
    return code + op.target;
  const uint64_t value = *wordsAt(op.operands[0], *op.function, registers);
  if (op.opcode == format::Opcode::Branch)
    return value != 0 ? code + op.target : &op + 1;
  return switchTarget(op, value);
}

void evaluate(const Op &op, uint64_t *registers) noexcept;

} // namespace memreel::replay
