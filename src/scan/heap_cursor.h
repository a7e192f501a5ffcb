// The heaps of all of a trace's processes as of one instant, which can be moved forward. HeapTimeline::at makes one.
#pragma once

#include "scan/heap_notes.h"
#include "scan/heap_space.h"

namespace memreel::scan {

/// Belongs to one thread at a time. A copy goes on by itself, and shares all that neither changes.
class HeapCursor {
public:
  /// At the start of the trace.
  HeapCursor(const HeapNoteFile &file, AllocationSites &sites);

  /// Called after each change. The block is null for the release of one that is not live. A block that ends with no
  /// note of its own gets an implied release first.
  using Visitor = std::function<void(const HeapChange &, const Block *)>;
  /// Whether `advanceTo` has something to do.
  bool isBehind(Instant now) const { return notes_.note() && hasHappened(notes_.instant(), now); }
  void advanceTo(Instant now, const Visitor *visit = nullptr);
  /// When the next change happens, or kEnd.
  Instant next() const { return notes_.note() ? notes_.instant() : kEnd; }
  /// When the last one did, or kStart.
  Instant last() const { return last_; }

  /// It stays at that address, and up to date, for as long as this cursor is neither assigned to nor moved.
  const HeapSpace &spaceOf(uint32_t process) { return editSpace(process); }
  /// The release by which a `realloc` in this stream began, if that is the stream's latest.
  const format::HeapNote *lastResize(uint32_t stream) const;

private:
  struct RecentSite {
    AllocationSites::Key key{};
    AllocationSites::Numbers numbers{};
    bool isKnown = false;
  };

  HeapSpace &editSpace(uint32_t process);
  AllocationSites::Numbers numbersOf(const format::HeapNote &note);
  void tell(const Visitor &visit, const Block *block);

  const HeapNoteFile *file_;
  AllocationSites *sites_;
  HeapNoteMerger notes_;
  Instant last_ = kStart;
  std::map<uint32_t, HeapSpace> spaces_;
  std::shared_ptr<const std::vector<std::pair<uint64_t, uint32_t>>> forks_; // stamps and children, in order
  size_t nextFork_ = 0;
  std::map<uint32_t, format::HeapNote> lastResizes_; // by stream
  std::vector<RecentSite> recentSites_;
  HeapSpace::Implied implied_; // scratch
};

} // namespace memreel::scan
