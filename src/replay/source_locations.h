// Where an operation lies in the source.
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

} // namespace memreel::replay
