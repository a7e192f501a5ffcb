// What some bytes held at a moment of a trace, and which writes put it there.
//
//   Memory memory(trace, {.path = path});
//   MemoryState found = memory.stateBefore({process, address, 8}, memory.timeline().before(positionOfLoad));
//   for (const ByteRun &run : found.runs)
//     if (run.write && !run.change)
//       use(run.write->position(), run.write->valueOf(run.span));
#pragma once

#include "query/memory/access_collector.h"
#include "query/memory/memory_index.h"

#include <algorithm>

namespace memreel::query {

using SharedAccess = std::shared_ptr<const SavedAccess>;

/// Code that is not traced changed some bytes between two accesses.
struct Change {
  SharedAccess after;  // the last that had the old value
  SharedAccess seenBy; // the first load that had the new one
};

/// Neighbouring bytes that share their last write and last access. An access is null if the trace has none.
struct ByteRun {
  Span span;
  SharedAccess write;           // the last; in a forked process, perhaps its parent's
  SharedAccess previous;        // the last access before `write`, with Detail::ValueBefore
  SharedAccess last;            // an access that shows what the bytes hold
  std::optional<Change> change; // the last one since `write`
  /// Writes of other threads that may have come later than `write`, or may be what `change` saw.
  std::vector<SharedAccess> racingWrites;
  /// `write` raced with `loser`, and the load `last` shows which one took effect.
  SharedAccess loser;
};

struct MemoryState {
  std::vector<ByteRun> runs;  // by address; together they cover the span
  std::vector<uint8_t> bytes; // zero where `seen` is false
  std::vector<bool> seen;
  /// Why the state may be wrong, such as a gap in the trace in which the bytes may have been written.
  std::vector<std::string> doubts;

  bool allSeen() const { return std::ranges::find(seen, false) == seen.end(); }
  bool anySeen() const { return std::ranges::find(seen, true) != seen.end(); }
  /// The run with the latest write, or null.
  const ByteRun *latest() const;
};

enum class Detail : uint8_t { LastWrite, ValueBefore };

/// Belongs to one thread at a time, and must not outlive its Trace.
class Memory {
public:
  static constexpr uint64_t kMaxStateBytes = 256U << 10;

  Memory(const Trace &trace, SearchOptions options);

  const Trace &trace() const { return timeline_.trace(); }
  const Timeline &timeline() const { return timeline_; }

  /// From the accesses before `before`. A byte counts as seen only if one of them came at or after `since`.
  /// Throws Error for more than kMaxStateBytes.
  MemoryState stateBefore(const Span &span, Instant before, Detail detail = Detail::LastWrite, Instant since = kStart);
  /// The last write in [from, before) that overlaps the span and that `wanted` accepts. The span may have any size.
  SavedAccesses lastWrite(const Span &span, Instant from, Instant before,
                          const std::function<bool(const SavedAccess &)> &wanted);
  /// The epochs that may access the span in [from, before), in the order in which they started.
  std::vector<Stretch> epochsTouching(const Span &span, Instant from, Instant before, bool onlyWrites = false);

private:
  class Search;

  /// Opens or builds it when first asked. Null if there is none.
  const MemoryIndex *index();
  /// Nothing if the index cannot tell.
  std::optional<Footprint> footprint(const Stretch &stretch, const Span &span);
  // In memory_races.cpp.
  std::vector<SharedAccess> writesThatFit(const Span &span, const Change &change);
  void weighChanges(MemoryState &found, Instant before);
  void weighTogether(std::span<ByteRun> runs, Instant before);
  void weighChange(ByteRun &run, Instant before);

  SearchOptions options_;
  Timeline timeline_;
  std::unique_ptr<MemoryIndex> index_;
  bool soughtIndex_ = false;
};

} // namespace memreel::query
