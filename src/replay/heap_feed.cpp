#include "replay/heap_feed.h"

namespace memreel::replay {

void HeapFeed::begin(Position start, uint64_t stamp) {
  if (events_ && lastStamp_ <= stamp && (last_.stream != start.stream || last_.tick <= start.tick))
    return;
  if (events_)
    observer_.restart();
  last_ = {};
  lastStamp_ = 0;
  events_.emplace(contents_);
}

void HeapFeed::passOn(const CallPath *path) {
  last_ = events_->peek()->position;
  lastStamp_ = events_->stamp();
  observer_.observe(*events_->peek(), events_->note(), path);
  events_->advance();
}

uint64_t HeapFeed::catchUp(Position now, uint64_t stamp, CallTracker &calls, uint64_t firstTick) {
  while (const HeapEvent *event = events_ ? events_->peek() : nullptr) {
    const bool isOwn = event->position.stream == now.stream;
    if (events_->stamp() > stamp)
      break;
    if (isOwn && event->position.tick > now.tick)
      return event->position.tick;
    passOn(isOwn && event->position.tick > firstTick ? &calls.extend(calls.path(), event->caller) : nullptr);
  }
  return kNever;
}

void HeapFeed::finish() {
  while (events_ && events_->peek())
    passOn(nullptr);
}

} // namespace memreel::replay
