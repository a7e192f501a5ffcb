// Which epochs can have accessed some bytes of a process. For private memory, they are those of the process and, up to
// each fork, of its ancestors. For a shared mapping, they are those of every process that had the same bytes mapped, at
// whatever address.
#pragma once

#include "query/memory/coordinates.h"
#include "scan/heap_timeline.h"
#include "scan/timeline.h"

namespace memreel::query {

/// An epoch, and which of its accesses count for a question about some bytes.
struct SearchedEpoch : scan::ScopedEpoch {
  Span span;             // the bytes, at the addresses that they had for this epoch
  uint64_t shift = 0;    // added to those addresses, it gives the ones that were asked about
  Instant from = kStart; // only accesses from this on count
};

struct SearchScope {
  std::vector<SearchedEpoch> epochs; // in the order in which they started; one comes twice if it has two mappings
  std::vector<uint32_t> processes;   // those that share the bytes, or else only the one that was asked about
};

SearchScope scopeOf(const scan::Timeline &timeline, const scan::HeapTimeline &heap, const Span &span, Instant before);
/// Whether some of the bytes lie in a shared mapping, or did when they were last mapped.
bool isShared(const scan::Timeline &timeline, const scan::HeapTimeline &heap, const Span &span, Instant before);

/// A process's descendants by fork, each with the instant at which its line left that process.
std::map<uint32_t, Instant> descendantsOf(const Trace &trace, uint32_t process);

} // namespace memreel::query
