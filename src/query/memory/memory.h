// What some bytes held at a moment of a trace, and which writes put it there.
//
//   Memory memory(names, {.path = path});
//   MemoryState found = memory.stateBefore({process, address, 8}, memory.timeline().before(positionOfLoad));
//   for (const ByteRun &run : found.runs)
//     if (run.write && !run.change)
//       use(run.write->position(), run.write->valueOf(run.span));
#pragma once

#include "names/names.h"
#include "query/memory/access_log.h"
#include "query/memory/memory_index.h"

#include <algorithm>

namespace memreel::scan {
class ThreadOrder;
} // namespace memreel::scan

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

/// Appends those that the list lacks.
void addNew(std::vector<std::string> &sentences, const std::vector<std::string> &more);

enum class Detail : uint8_t { LastWrite, ValueBefore };

/// Belongs to one thread at a time, and must not outlive its Names.
class Memory {
public:
  static constexpr uint64_t kMaxStateBytes = 256U << 10;

  Memory(const names::Names &names, SearchOptions options);

  const Trace &trace() const { return timeline_.trace(); }
  const scan::Timeline &timeline() const { return timeline_; }
  const scan::HeapTimeline &heap() const { return names_.heap(); }
  const SearchOptions &options() const { return options_; }

  /// From the accesses before `before`. A byte counts as seen only if one of them came at or after `since`.
  /// Throws Error for more than kMaxStateBytes.
  MemoryState stateBefore(const Span &span, Instant before, Detail detail = Detail::LastWrite, Instant since = kStart);
  /// The last write in [from, before) that overlaps the span and that `wanted` accepts. The span may have any size.
  /// Several threads may call `wanted` at once.
  SavedAccesses lastWrite(const Span &span, Instant from, Instant before, const AccessCollector::WriteTest &wanted);
  /// The last write in any of these epochs, which are in the order in which they started.
  SavedAccesses lastWriteIn(std::vector<SearchedEpoch> epochs, const AccessCollector::WriteTest &wanted);
  /// The epochs that may access the span in [from, before), in the order in which they started.
  std::vector<SearchedEpoch> epochsTouching(const Span &span, Instant from, Instant before, bool onlyWrites = false);
  /// A sentence for each gap in the trace in which the span may have been written, in [from, before).
  std::vector<std::string> gapsOf(const Span &span, Instant from, Instant before) const;

  /// Whether `first` was over before `second` began, or happens-before may order them.
  bool presumablyPrecedes(const SavedAccess &first, const SavedAccess &second);
  /// Whether it is certain that nothing orders two accesses to one object. They are in the order of the trace.
  bool raced(Instant first, Instant second, uint64_t address);
  /// The last write to the bytes by another thread before this one, if the two raced.
  SharedAccess writeThatRaced(Instant write, bool isAtomic, const Span &bytes);

  /// A measure of the time that searches have taken so far, in ticks of compiled code.
  uint64_t effort() const { return effort_; }
  /// For damage that the work on an answer has met, other than in the epochs that a state's `doubts` name.
  void noteFailures(const std::vector<std::string> &sentences);
  /// All such damage so far, with that which the timelines and the names have met.
  std::vector<std::string> failures() const;

private:
  class Search;

  void adopt(std::unique_ptr<MemoryIndex> index);
  /// Builds it when first asked, if there is none yet and the options allow. Null if there is none.
  const MemoryIndex *index();
  /// Nothing if the index cannot tell.
  std::optional<Footprint> footprint(const SearchedEpoch &epoch);
  bool mayAccess(const SearchedEpoch &epoch, bool onlyWrites);
  /// Nothing if no log can tell. Makes a new log if the searches since the last one have cost enough.
  std::optional<std::vector<SavedAccess>> loggedAccesses(const Span &span, Instant before);
  // In memory_races.cpp.
  /// Of the variable or block that the address belongs to at that instant.
  Instant birthAt(Instant instant, uint64_t address);
  std::vector<SharedAccess> writesThatFit(const Span &span, const Change &change);
  void weighChanges(MemoryState &found, Instant before);
  void weighTogether(std::span<ByteRun> runs, Instant before);
  void weighChange(ByteRun &run, Instant before);

  const names::Names &names_;
  SearchOptions options_;
  scan::Timeline &timeline_;
  AccessCollector collector_;
  std::unique_ptr<MemoryIndex> index_;
  bool triedToBuildIndex_ = false;
  uint64_t effort_ = 0;
  std::vector<std::string> failures_;

  std::shared_ptr<scan::ThreadOrder> order_;
  std::map<std::tuple<uint32_t, uint64_t, uint64_t>, Instant> births_; // by position and address

  std::optional<AccessLog> log_;
  struct {
    size_t searches = 0;
    size_t answers = 0; // that the log gave
    uint64_t effortBefore = 0;
    uint64_t lowest = UINT64_MAX; // of the bytes that were searched for
    uint64_t highest = 0;
  } sinceLog_;
  unsigned uselessLogs_ = 0; // in a row
};

} // namespace memreel::query
