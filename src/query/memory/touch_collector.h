// Replays one epoch for its accesses to some bytes.
#pragma once

#include "query/memory/touch.h"
#include "query/timeline.h"

namespace memreel::query {

struct Touches {
  std::vector<Touch> list; // in order
  std::string failure;     // if the epoch did not replay to its end
};

/// Where there are very many, keeps for each byte its last access, its last write and its last few changes, each with
/// the access before it. The span must be no larger than Memory::kMaxRecalledBytes.
Touches collectTouches(const Timeline &timeline, const Stretch &stretch, const Span &span);
/// At most one: the last write that touches the span and that `wanted` accepts.
Touches collectLastWrite(const Timeline &timeline, const Stretch &stretch, const Span &span,
                         const std::function<bool(const Touch &)> &wanted);

} // namespace memreel::query
