#include "analysis/stream_feed.h"

namespace memreel::analysis {
namespace {

constexpr size_t kTouchesInBlock = 512;

} // namespace

StreamFeed::StreamFeed(const Setup &setup, const scan::Scan &scan, const scan::Part &part, bool inWindow)
    : setup_(setup), reader_(scan.read(part)), feeder_(setup.options, setup.needs, setup.contexts, setup.names, *this) {
  feeder_.start(reader_, inWindow);
}

Block &StreamFeed::nextBlock() {
  return spare_.empty() ? spare_.emplace_back(setup_.needs, kTouchesInBlock) : spare_.front();
}

void StreamFeed::publish() { full_.splice(full_.end(), spare_, spare_.begin()); }

std::optional<uint64_t> StreamFeed::runUntil(uint64_t endTick, bool) {
  while (hasMore_ || !full_.empty()) {
    if (full_.empty()) {
      hasMore_ = feeder_.feedMore();
      continue;
    }
    for (const std::vector<Batch> &batches = full_.front().batches; batch_ < batches.size(); ++batch_) {
      if (const std::optional<uint64_t> next = showUntil(batches[batch_], endTick))
        return next;
      touch_ = event_ = 0;
    }
    batch_ = 0;
    spare_.splice(spare_.end(), full_, full_.begin());
  }
  feeder_.addCountsTo(setup_.summary);
  return std::nullopt;
}

std::optional<uint64_t> StreamFeed::showUntil(const Batch &batch, uint64_t endTick) {
  const size_t first = touch_;
  while (touch_ < batch.touches.size() && batch.ticks[touch_] < endTick)
    ++touch_;
  shownEvents_.clear();
  for (; event_ < batch.events.size() && batch.events[event_].touchesBefore <= touch_ &&
         batch.events[event_].tick < endTick;
       ++event_)
    shownEvents_.emplace_back(batch.events[event_]).touchesBefore -= first;
  Batch shown = batch;
  shown.touches = batch.touches.subspan(first, touch_ - first);
  shown.placements += batch.placements ? first : 0;
  shown.values += batch.values ? first : 0;
  shown.ticks += first;
  shown.events = shownEvents_;
  for (Analysis *analysis : setup_.analyses)
    analysis->see(shown);
  if (event_ < batch.events.size() && batch.events[event_].touchesBefore <= touch_)
    return batch.events[event_].tick;
  return touch_ < batch.touches.size() ? std::optional(batch.ticks[touch_]) : std::nullopt;
}

} // namespace memreel::analysis
