// The snapshots and the summary. The questions about a few bytes are in heap_search.cpp.
#include "scan/heap_timeline.h"

#include "support/scheduler.h"

namespace memreel::scan {
namespace {

/// About 200 KiB each.
constexpr size_t kKeptChunks = 64;

} // namespace

HeapTimeline::HeapTimeline(const Timeline &timeline, AllocationSites &sites)
    : timeline_(timeline), sites_(sites), file_(timeline.trace().contents()) {}

/// The parts of a scan start in order, so a few snapshots are enough for those that ask late. The lock is held while
/// the notes are applied, since whoever waits for it would otherwise apply the same ones.
HeapCursor HeapTimeline::at(Instant instant) const {
  const std::lock_guard lock(snapshotMutex_);
  auto later = snapshots_.end();
  while (later != snapshots_.begin() && !hasHappened(std::prev(later)->last(), instant))
    --later;
  HeapCursor cursor = later == snapshots_.begin() ? HeapCursor(file_, sites_) : *std::prev(later);
  if (!cursor.isBehind(instant))
    return cursor;
  cursor.advanceTo(instant);
  snapshots_.insert(later, cursor);
  if (snapshots_.size() > support::usableCores())
    snapshots_.pop_front();
  return cursor;
}

const HeapSummary &HeapTimeline::summary(unsigned jobs) const {
  const std::lock_guard lock(mutex_);
  if (!summary_)
    summary_ = HeapSummary::of(file_, jobs);
  return *summary_;
}

bool HeapTimeline::adoptSummary(std::span<const uint8_t> encoded) {
  std::optional<HeapSummary> decoded = HeapSummary::decode(encoded, file_.contents().index());
  const std::lock_guard lock(mutex_);
  const bool fits = decoded.has_value();
  if (!summary_)
    summary_ = std::move(decoded);
  return fits;
}

Notes HeapTimeline::notesOf(const HeapSummary::Chunk &chunk) const {
  const std::lock_guard lock(mutex_);
  auto kept = std::ranges::find(recentChunks_, &chunk, [](const auto &entry) { return entry.first; });
  if (kept == recentChunks_.end())
    kept = recentChunks_.emplace(kept, &chunk,
                                 file_.read(file_.contents().index().streams.at(chunk.stream).heapChunks[chunk.index]));
  recentChunks_.splice(recentChunks_.begin(), recentChunks_, kept);
  if (recentChunks_.size() > kKeptChunks)
    recentChunks_.pop_back();
  return recentChunks_.front().second;
}

} // namespace memreel::scan
