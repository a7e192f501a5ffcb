// x86-64 code for the operations that take no tick. Each of these returns false, having emitted nothing, for one that
// it has no code for; lane_rules.h says what they must compute.
#pragma once

#include "replay/native/x86_64/value_cache.h"

namespace memreel::replay::x86 {

bool compileInteger(Assembler &assembler, ValueCache &cache, const Op &op);
bool compileFloat(Assembler &assembler, ValueCache &cache, const Op &op);
bool compileVector(Assembler &assembler, ValueCache &cache, const Op &op);

inline bool isIntegerComparison(const Op &op) {
  return op.opcode >= format::Opcode::Equal && op.opcode <= format::Opcode::LessOrEqualSigned && op.lanes == 1 &&
         op.fromBits <= 64;
}

/// Only sets the flags, for a branch that follows.
void compileComparison(Assembler &assembler, ValueCache &cache, const Op &op);

/// The predicate with which vcmpps and its kin do what a FloatCompare does.
uint8_t comparePredicateOf(const Op &op);

} // namespace memreel::replay::x86
