// One stream of one run as a comparison moves along it, with the objects that are live there.
#pragma once

#include "names/scene.h"
#include "query/diff/diff.h"
#include "scan/walker.h"

namespace memreel::query {

/// A stream ends for it at the first tick that may not have happened, and at an epoch that does not replay.
class RunView {
public:
  explicit RunView(const names::Names &names);
  RunView(const RunView &) = delete;
  RunView &operator=(const RunView &) = delete;

  const Trace &trace() const { return trace_; }
  const Stream &stream() const { return *stream_; }
  /// Starts anew, just before a tick.
  void begin(const Stream &stream, uint64_t tick);

  /// Takes the next tick. Null at the end.
  const Site *next() {
    if (!hasNext())
      return nullptr;
    const Site *site = &walker_->takeTick();
    nextTick_ = (tick_ = walker_->instant().tick) + 1;
    return site;
  }
  /// Takes the ticks before this one. Returns whether it is then next.
  bool moveTo(uint64_t tick);
  /// The tick that was last taken or, at the end, the first that is missing.
  uint64_t tick() const { return tick_; }
  /// The access that was last taken.
  const Access &access() const { return walker_->access(); }
  const CallPath &callers() { return walker_->calls().path(); }
  /// Why a stream ended early: a sentence for each.
  const std::vector<std::string> &failures() const { return failures_; }

  const names::Object *objectAt(uint64_t address) { return scene_.objectAt(stream_->process, address); }
  names::Place place(uint64_t address, uint64_t size) { return scene_.place(stream_->process, address, size); }
  /// The address of the innermost frame that has one, or zero.
  uint64_t frame() const { return walker_->calls().frames().empty() ? 0 : walker_->calls().frames().back().address; }
  /// It orders this moment among the run's threads.
  uint64_t stamp() const { return walker_->stamp(); }
  uint64_t heapEvents() const { return heapEvents_; }

  RunAction actionAt(uint64_t tick) const;
  /// What the run accessed, for a difference in address or size.
  RunAction accessAt(uint64_t tick, uint64_t address, uint64_t size);

private:
  bool hasNext() {
    const scan::Event event = hasEnded_ ? scan::Event::End : walker_->advance();
    return (event == scan::Event::Tick && !walker_->isUncertain()) || passEvents(event);
  }
  bool passEvents(scan::Event event);

  const Trace &trace_;
  scan::Replayer replayer_;
  std::unique_ptr<scan::Walker> walker_;
  names::Scene scene_;
  const Stream *stream_ = nullptr;
  uint64_t tick_ = 0;
  uint64_t nextTick_ = 0;
  bool hasEnded_ = false;
  uint64_t heapEvents_ = 0;
  std::vector<std::string> failures_;
};

} // namespace memreel::query
