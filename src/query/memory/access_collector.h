// Replays one epoch for its accesses to some bytes.
#pragma once

#include "query/memory/saved_access.h"
#include "query/timeline.h"

namespace memreel::query {

struct SavedAccesses {
  std::vector<SavedAccess> list; // in order
  std::string failure;           // if the epoch did not replay to its end
};

/// Where there are very many, keeps for each byte its last access, its last write and its last few changes, each with
/// the access before it. The span must be no larger than Memory::kMaxStateBytes.
SavedAccesses collectAccesses(const Timeline &timeline, const Stretch &stretch, const Span &span);
/// At most one: the last write that touches the span and that `wanted` accepts.
SavedAccesses collectLastWrite(const Timeline &timeline, const Stretch &stretch, const Span &span,
                               const std::function<bool(const SavedAccess &)> &wanted);

} // namespace memreel::query
