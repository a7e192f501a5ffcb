// What some bytes held at a moment of a trace, and which writes put it there.
//
//   Memory memory(trace, {.path = path});
//   Recollection found = memory.recall({process, address, 8}, memory.timeline().before(positionOfLoad));
//   for (const Piece &piece : found.pieces)
//     if (piece.write && !piece.change)
//       use(piece.write->position(), piece.write->valueOf(piece.span));
#pragma once

#include "query/memory/memory_index.h"
#include "query/memory/touch_collector.h"

#include <algorithm>

namespace memreel::query {

using SharedTouch = std::shared_ptr<const Touch>;

/// Code that is not traced changed some bytes between two accesses.
struct Change {
  SharedTouch after;  // the last that had the old value
  SharedTouch seenBy; // the first load that had the new one
};

/// Neighbouring bytes with the same story. Each part is null if the trace has none.
struct Piece {
  Span span;
  SharedTouch write;            // the last; in a forked process, perhaps its parent's
  SharedTouch previous;         // the last access before `write`, with Detail::ValueBefore
  SharedTouch last;             // an access that shows what the bytes hold
  std::optional<Change> change; // the last one since `write`
  /// Writes of other threads that may have come later than `write`, or may be what `change` saw.
  std::vector<SharedTouch> rivals;
  /// `write` raced with `loser`, and the load `last` shows which one took effect.
  SharedTouch loser;
};

struct Recollection {
  std::vector<Piece> pieces;  // by address; together they cover the span
  std::vector<uint8_t> bytes; // zero where `seen` is false
  std::vector<bool> seen;
  /// A sentence for each stretch that the trace lacks, in which the bytes may have been written.
  std::vector<std::string> doubts;

  bool allSeen() const { return std::ranges::find(seen, false) == seen.end(); }
  bool anySeen() const { return std::ranges::find(seen, true) != seen.end(); }
  /// The piece with the latest write, or null.
  const Piece *latest() const;
};

enum class Detail : uint8_t { LastWrite, ValueBefore };

/// Belongs to one thread at a time, and must not outlive its Trace.
class Memory {
public:
  static constexpr uint64_t kMaxRecalledBytes = 256U << 10;

  Memory(const Trace &trace, SearchOptions options);

  const Trace &trace() const { return timeline_.trace(); }
  const Timeline &timeline() const { return timeline_; }

  /// From the accesses before `before`. A byte counts as seen only if one of them came at or after `since`.
  /// Throws Error for more than kMaxRecalledBytes.
  Recollection recall(const Span &span, Instant before, Detail detail = Detail::LastWrite, Instant since = kStart);
  /// The last write between the two that touches the span, which may have any size, and that `wanted` accepts.
  Touches lastWrite(const Span &span, Instant from, Instant before, const std::function<bool(const Touch &)> &wanted);
  /// Those that may have an access to the span between the two, in the order in which they started.
  std::vector<Stretch> stretchesTouching(const Span &span, Instant from, Instant before, bool onlyWrites = false);

private:
  class Search;

  /// Opens or builds it when first asked. Null if there is none.
  const MemoryIndex *index();
  /// Nothing if the index cannot tell.
  std::optional<Footprint> footprint(const Stretch &stretch, const Span &span);
  // In memory_races.cpp.
  std::vector<SharedTouch> writesThatFit(const Span &span, const Change &change);
  void weighChanges(Recollection &found, Instant before);
  void weighTogether(std::span<Piece> pieces, Instant before);
  void weighChange(Piece &piece, Instant before);

  SearchOptions options_;
  Timeline timeline_;
  std::unique_ptr<MemoryIndex> index_;
  bool soughtIndex_ = false;
};

} // namespace memreel::query
