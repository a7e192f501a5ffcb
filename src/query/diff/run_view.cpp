#include "query/diff/run_view.h"

namespace memreel::query {

RunView::RunView(const names::Names &names) : trace_(names.trace()), replayer_(trace_), scene_(names) {
  scene_.onHeapChange([this](const scan::HeapChange &, const names::Object *) { ++heapEvents_; }, false);
}

void RunView::begin(const Stream &stream, uint64_t tick) {
  stream_ = &stream;
  auto walker = std::make_unique<scan::Walker>(replayer_, scan::fromEpochAt(trace_, {stream.id, tick}));
  scene_.follow(*walker);
  walker_ = std::move(walker);
  hasEnded_ = false;
  tick_ = nextTick_ = walker_->instant().tick;
  moveTo(tick);
}

bool RunView::moveTo(uint64_t tick) {
  while (hasNext() && nextTick_ < tick)
    next();
  return !hasEnded_ && nextTick_ == tick;
}

bool RunView::passEvents(scan::Event event) {
  for (; event != scan::Event::Tick && event != scan::Event::End; event = walker_->advance()) {
    nextTick_ = walker_->instant().tick;
    if (event == scan::Event::EpochEnd && walker_->failure())
      break;
  }
  if (event == scan::Event::Tick && !walker_->isUncertain())
    return true;
  if (!std::exchange(hasEnded_, true) && walker_->failure())
    failures_.push_back(walker_->failure()->sentence);
  tick_ = nextTick_;
  return false;
}

RunAction RunView::actionAt(uint64_t tick) const {
  RunAction action;
  action.position = {stream_->id, tick};
  action.pid = stream_->pid;
  action.thread = stream_->thread;
  return action;
}

RunAction RunView::accessAt(uint64_t tick, uint64_t address, uint64_t size) {
  RunAction action = actionAt(tick);
  action.place = place(address, std::max<uint64_t>(size, 1));
  action.place->size = size;
  return action;
}

} // namespace memreel::query
