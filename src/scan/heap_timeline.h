// Which heap blocks were live when. It is made from the heap notes alone, so nothing here replays.
//
// To follow the heap as a scan goes on, take a HeapCursor from `at` and move it forward. To ask about a few bytes, use
// `changesOf` or `lifeOf`, which read only the notes that may concern them. names::Names::heap gives a trace's
// timeline.
#pragma once

#include "scan/heap_cursor.h"
#include "scan/heap_summary.h"
#include "scan/timeline.h"

#include <list>

namespace memreel::scan {

/// One block, from its allocation on.
struct BlockLife {
  Block block;
  HeapChange allocation;
  /// Its first release. That of a pool's block may be the release of the memory that the pool lies in.
  std::optional<HeapChange> release;
  /// Its allocation or, if `realloc` resized it in place, the first allocation of that chain.
  Instant firstBorn;
  /// When the byte that was asked about was next allocated, after the release.
  Instant reused = kEnd;
};

/// Any thread may use it. Where notes are damaged, it answers from the others and says so in `failures`.
class HeapTimeline {
public:
  HeapTimeline(const Timeline &timeline, AllocationSites &sites);

  void replaceUsers(HeapNoteFile::Users users) { file_.replaceUsers(std::move(users)); }

  /// The heap as of an instant. It starts from the nearest snapshot, and leaves one for later calls.
  HeapCursor at(Instant instant) const;

  /// The allocations and releases, before an instant, of blocks that overlap the span, in its process and that
  /// process's ancestors. In order. A release has the size of its block, and a second release is listed too.
  std::vector<HeapChange> changesOf(const Span &span, Instant before = kEnd) const;
  /// The innermost block that holds the address at `when` or, if none does, that last held it. What became of it is
  /// looked for up to `until`.
  std::optional<BlockLife> lifeOf(uint32_t process, uint64_t address, Instant when, Instant until = kEnd) const;
  /// The other half of a `realloc`: the release of the old block for the new one's allocation, and the reverse.
  std::optional<HeapChange> otherHalfOf(const HeapChange &change) const;
  /// The block with a serial number among those that a counter numbers, if it was allocated before `until`.
  std::optional<BlockLife> lifeOfSerial(uint32_t process, uint32_t counter, uint64_t serial, Instant until) const;
  /// How many blocks the counter has numbered before an instant.
  uint64_t countBefore(uint32_t process, uint32_t counter, Instant before) const;

  /// What is in each chunk of notes. Making it reads them all, so an index keeps it: see HeapSummary::encode.
  const HeapSummary &summary(unsigned jobs = 0) const;
  /// Takes the summary from an index instead. Returns false if the bytes are no summary of this trace.
  bool adoptSummary(std::span<const uint8_t> encoded);
  /// A sentence for each chunk of notes that has turned out to be damaged so far.
  std::vector<std::string> failures() const { return file_.failures(); }
  bool hasFailed() const { return file_.hasFailed(); }
  /// The call that made a note, or null.
  const SourceLocation *callerOf(const format::HeapNote &note) const { return file_.callerOf(note); }

private:
  class Search;
  Notes notesOf(const HeapSummary::Chunk &chunk) const;

  const Timeline &timeline_;
  AllocationSites &sites_;
  HeapNoteFile file_;
  mutable std::mutex snapshotMutex_;
  mutable std::list<HeapCursor> snapshots_; // in order
  mutable std::mutex mutex_;
  mutable std::optional<HeapSummary> summary_;
  mutable std::list<std::pair<const HeapSummary::Chunk *, Notes>> recentChunks_; // the latest first
};

} // namespace memreel::scan
