// Divides each thread's run into phases, at the starts and joins of threads, barriers and OpenMP's constructs.
//
// Accesses in two phases that these keep apart cannot take a line from one another again and again, however the threads
// are scheduled. Locks and atomics do not count here: they order accesses, but the line moves each time all the same.
#pragma once

#include "analysis/analysis.h"
#include "replay/contents.h"
#include "scan/happens_before.h"

#include <tsl/robin_map.h>

namespace memreel::analysis {

class Phases {
public:
  explicit Phases(const Trace &trace) : trace_(trace), order_(trace, scan::HappensBefore::Edges::Structure) {}

  /// Call it whenever another stream may be running.
  void turnTo(uint32_t stream) {
    stream_ = &trace_.contents().stream(stream);
    order_.clockOf(*stream_); // a new thread starts here
    uint32_t &phase = phases_[stream_->thread];
    current_ = phase = phase == 0 ? ++count_ : phase;
  }
  void see(const PhaseChange &change) {
    if (order_.see(*stream_, {.note = change.note, .address = change.address, .value = change.value}))
      current_ = phases_[stream_->thread] = ++count_;
  }

  // These are of the running thread.
  /// Unique among the phases of all threads.
  uint32_t current() const { return current_; }
  uint32_t time() { return order_.timeOf(*stream_).time; }
  /// Whether it is kept apart from what another thread did at that time.
  bool follows(uint32_t thread, uint32_t time) {
    return order_.clockOf(*stream_).follows({thread, time}) == scan::Order::Ordered;
  }

private:
  const Trace &trace_;
  scan::HappensBefore order_;
  const Stream *stream_ = nullptr;
  tsl::robin_map<uint32_t, uint32_t> phases_; // by thread
  uint32_t count_ = 0;
  uint32_t current_ = 0;
};

} // namespace memreel::analysis
