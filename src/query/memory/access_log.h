// All recent accesses to a range of addresses, by cache line.
//
// A backward slice asks for one last write after another, each a little earlier than the one before. A search for each
// would replay the same epochs again and again, so its time would grow with the square of the number of hand-overs
// between threads. Memory therefore makes a log once searches have cost enough, and answers from it while it can.
#pragma once

#include "query/memory/access_collector.h"

#include <unordered_map>

namespace memreel::query {

class AccessLog {
public:
  /// Replays the latest of `epochs`, whose spans must all be `watched`, until that has cost `effort` or the log is
  /// full.
  AccessLog(const AccessCollector &collector, std::vector<SearchedEpoch> epochs, const Span &watched, Instant before,
            uint64_t effort, bool hasThreads);

  /// The accesses to the span from its last writes on, and earlier ones as far as they may race with those. Nothing if
  /// the log cannot tell.
  std::optional<std::vector<SavedAccess>> lastAccesses(const Span &span, Instant before) const;

  /// The cost of replaying an epoch under a watchpoint, in ticks of compiled code.
  static uint64_t effortOf(const SearchedEpoch &epoch);
  static constexpr uint64_t kLineBytes = 64;

private:
  struct Entry {
    uint32_t access;        // an index in `accesses_`
    uint64_t latestRelease; // the greatest SavedAccess::releasedIn among the line's writes up to this one
  };

  void dropBefore(Instant instant);
  void index();

  Span watched_;
  Instant from_ = kStart; // the log has every access in [from_, before_)
  Instant before_;
  bool hasThreads_;
  uint64_t latestReleaseLeftOut_ = 0;
  std::vector<SavedAccess> accesses_; // in order
  std::unordered_map<uint64_t, std::vector<Entry>> lines_;
};

} // namespace memreel::query
