// Replays one epoch as a watchpoint would, and saves its accesses to some bytes.
#pragma once

#include "query/memory/saved_access.h"
#include "query/memory/search_scope.h"
#include "scan/replayer.h"

namespace memreel::query {

struct SavedAccesses {
  std::vector<SavedAccess> list;       // in order
  std::string failure{};               // why the epoch did not replay to its end, if it did not
  std::optional<uint64_t> lastStamp{}; // of the epoch, if it was replayed to its end
  // Only from AccessCollector::latest, if it had to leave out earlier accesses.
  Instant completeFrom = kStart;
  uint64_t latestReleaseLeftOut = 0; // the greatest SavedAccess::releasedIn among the writes left out
};

/// Any thread may use it.
class AccessCollector {
public:
  using WriteTest = std::function<bool(const SavedAccess &)>;

  explicit AccessCollector(const scan::Timeline &timeline);

  /// Where there are very many, keeps for each byte its last access, its last write and its last few changes, each with
  /// the access before it. The span must be no larger than Memory::kMaxStateBytes.
  SavedAccesses significant(const SearchedEpoch &epoch) const;
  /// At most one: the last write that `wanted` accepts.
  SavedAccesses lastWrite(const SearchedEpoch &epoch, const WriteTest &wanted) const;
  /// The last ones, without call stacks, up to a total weight of between `weight` and twice that.
  SavedAccesses latest(const SearchedEpoch &epoch, uint64_t weight) const;

  /// About how much memory a saved access takes, in units of a small one.
  static uint64_t weightOf(const SavedAccess &access) { return 1 + access.bytes.size() / 64; }

private:
  bool hasThreads_;
  scan::Replayer replayer_;
};

} // namespace memreel::query
