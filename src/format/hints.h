// Facts that a recipe carries for the error checker. They take no tick, and replay passes over them.
#pragma once

#include <cstdint>

namespace memreel::format {

/// The numbers are part of the file format. A reader ignores kinds that it does not know.
enum class HintKind : uint8_t {
  // About the linked constant `a`, wherever the function stands.
  Local,  // it is the distance from the frame of a variable of `b` bytes
  Global, // it is the address of a variable of `b` bytes, or of as many as the variable's own module says if that is
          // zero

  // Something happens just before the instruction.
  ScopeBegins, // of the Local `a`
  ScopeEnds,
  Allocates,     // the next stack address that is predicted has operand `a` times `b` bytes
  RestoresStack, // some of those are given back
  Escapes,       // code that recipes do not show, such as assembly, may write through operand `a`

  // About the instruction itself, or the next one that takes a tick.
  Passes,       // operand `a` is an argument of a call, which must be initialised
  PassesField,  // operand `a` points into an array in a struct, with `b` bytes left in it
  IndexesField, // the access is to an array of `c` bytes, at offset `b` in a struct of `a` bytes
};

struct Hint {
  uint32_t instruction = 0;
  HintKind kind = HintKind::Local;
  uint32_t a = 0;
  uint64_t b = 0;
  uint32_t c = 0;

  bool hasOperand() const {
    return kind == HintKind::Allocates || kind == HintKind::Escapes || kind == HintKind::Passes ||
           kind == HintKind::PassesField;
  }
};

/// The `immediate` of a Move whose result counts as initialised, since the optimiser only uses it where no value
/// matters.
inline constexpr int32_t kFreezes = 1;

} // namespace memreel::format
