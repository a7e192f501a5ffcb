// Interprets the operations that take no tick and do not jump.
#pragma once

#include "replay/program.h"

namespace memreel::replay {

inline const uint64_t *wordsAt(format::Operand operand, const Function &function, const uint64_t *registers) {
  return (operand.isConstant() ? function.constants.data() : registers) + operand.index();
}

void evaluate(const Op &op, uint64_t *registers) noexcept;

} // namespace memreel::replay
