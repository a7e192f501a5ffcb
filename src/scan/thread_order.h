// Whether one access happens before another, for a question about a few of them. It follows the first access's thread
// through the synchronisation after it, and so replays only the epochs between the two, and often fewer.
//
//   ThreadOrder order(timeline);
//   if (order.between(earlierWrite, laterRead) == Order::Unordered)
//     reportRace();
#pragma once

#include "scan/sync_log.h"
#include "scan/timeline.h"

namespace memreel::scan {

/// Belongs to one thread at a time.
class ThreadOrder {
public:
  explicit ThreadOrder(const Timeline &timeline) : timeline_(timeline) {}

  /// Stops at the first answer that is at least `enough`. Unordered is certain: where the trace has a gap between the
  /// two, they are in different processes, or too much would have to be replayed, the answer is PerhapsOrdered.
  Order between(Instant first, Instant second, Order enough = Order::Ordered);

private:
  class Search;

  /// Null once too much has been replayed.
  std::shared_ptr<const SyncLog> logOf(size_t epoch);
  /// Accesses between the same two events of a stream have the same answers, so this is what they are kept by.
  uint64_t nextEventTick(Instant instant);

  const Timeline &timeline_;
  std::optional<Replayer> replayer_;
  std::map<size_t, std::shared_ptr<const SyncLog>> logs_;
  size_t keptEntries_ = 0;
  uint64_t work_ = 0; // in ticks
  std::map<std::tuple<uint32_t, uint64_t, uint32_t, uint64_t, Order>, Order> answers_;
};

} // namespace memreel::scan
