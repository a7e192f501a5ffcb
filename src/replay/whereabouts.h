// Where an operation lies in the source, and under which calls it ran.
#pragma once

#include "replay/contents.h"

namespace memreel::replay {

inline const SourceLocation &locate(const Trace::Contents &contents, const Op &op) {
  return contents.catalog().module(op.function->module).location(op.location);
}
/// The function itself, not one that is inlined into it.
inline const SourceLocation &locate(const Trace::Contents &contents, const Function &function) {
  return contents.catalog().module(function.module).location(function.recipe->location);
}

struct Calls {
  CallStack stack;
  uint64_t frame = 0; // the address of the innermost frame that has one
};

/// The calls that wait when a tick begins, under `innermost`. Unlike a cursor, it takes ticks that are no access.
Calls callsBefore(const Trace::Contents &contents, Position position, const SourceLocation *innermost);

} // namespace memreel::replay
