// Passes on heap events at their places among a cursor's accesses.
#pragma once

#include "replay/call_tracker.h"
#include "replay/heap_merger.h"

namespace memreel::replay {

class HeapObserver {
public:
  virtual ~HeapObserver() = default;
  /// `path` ends in the allocator's caller. It is null for an event that the cursor did not replay its way to.
  virtual void observe(const HeapEvent &event, const format::HeapNote &note, const CallPath *path) = 0;
  /// Forget every event: they will come again from the first.
  virtual void restart() = 0;
};

/// The observer gets every event of the trace up to the cursor's place. A feed may serve one cursor after another, and
/// starts over only if the next begins before the last one ended.
class HeapFeed {
public:
  HeapFeed(const Trace::Contents &contents, HeapObserver &observer) : contents_(contents), observer_(observer) {}

  /// A cursor is about to start there.
  void begin(Position start, uint64_t stamp);
  /// Passes on what comes before `now`. `calls` are those of its stream, which has been replayed from `firstTick`.
  /// Returns the tick at which to ask again, if the stamp stays the same.
  uint64_t catchUp(Position now, uint64_t stamp, CallTracker &calls, uint64_t firstTick);
  /// Passes on all that is left.
  void finish();

private:
  void passOn(const CallPath *path);

  const Trace::Contents &contents_;
  HeapObserver &observer_;
  std::optional<HeapMerger> events_;
  Position last_;
  uint64_t lastStamp_ = 0;
};

} // namespace memreel::replay
