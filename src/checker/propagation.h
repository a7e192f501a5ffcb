// How shadows pass through the operations that take no tick.
//
// Uninitialised bits are followed one by one, by Memcheck's rules: a bit of the result is uninitialised only if some
// value of the uninitialised inputs could change it, as far as that is cheap to tell. So `x & 0`, the initialised
// bit-fields of a word, and `a && b` that the optimiser has made into `and` raise no alarm.
#pragma once

#include "checker/object_table.h"
#include "replay/evaluate.h"

namespace memreel::checker {

/// The values and shadows that one call of a function works on.
struct Operands {
  const uint64_t *registers;
  Shadow *shadows;
  const uint64_t *constants;
  const Shadow *constantShadows;

  const uint64_t *values(format::Operand operand) const {
    return (operand.isConstant() ? constants : registers) + operand.index();
  }
  const Shadow *shadowsOf(format::Operand operand) const {
    return (operand.isConstant() ? constantShadows : shadows) + operand.index();
  }
};

/// Sets the shadows of the operation's result. Call it before the operation itself changes any register.
void propagate(const replay::Op &op, const Operands &operands, ObjectTable &objects);

/// The provenance of `base + index * scale`, which is `result`. The pass always has the pointer as the base.
inline Tag tagAfterIndexing(Tag base, Tag index, uint64_t result, ObjectTable &objects) {
  if (index == 0 || !isPointer(base))
    return base;
  const TrackedObject *object = objects.find(base);
  return object && object->holds(result, 0) ? base : 0;
}

} // namespace memreel::checker
