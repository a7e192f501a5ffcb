// Runs a trace's threads as if each had a core of its own, for simulated caches and memory.
//
// In the order of a trace, a thread runs alone from one stamp to the next, which may be all of its work. Here each has
// a clock instead, which counts its ticks and, when it acquires something, jumps to the time of the release. The thread
// whose clock is furthest behind runs next.
//
//   Overlap(trace, jobs).run(scan, [&](const Part &part) { return std::make_unique<MyRunner>(scan, part); });
#pragma once

#include "scan/scan.h"

namespace memreel::scan {

class Overlap {
public:
  /// Reads one stream.
  class Runner {
  public:
    virtual ~Runner() = default;
    /// Takes what lies before `endTick`, and returns the tick of what is next, or nothing at the end. `hasWaited` says
    /// that the stream's clock has jumped since its last turn.
    virtual std::optional<uint64_t> runUntil(uint64_t endTick, bool hasWaited) = 0;
  };

  /// Whether the trace has several threads, and says how they synchronised.
  static bool appliesTo(const Trace &trace);
  /// Replays the trace once, to find where threads wait.
  Overlap(const Trace &trace, unsigned jobs);

  /// `start` is given each part of Split::ByStream when its time has come.
  void run(const Scan &scan, const std::function<std::unique_ptr<Runner>(const Part &)> &start) const;

  /// At this tick, the stream's clock is set to this time.
  struct Wait {
    uint64_t tick = 0;
    uint64_t time = 0;

    uint64_t timeAt(uint64_t later) const { return time + (later - std::min(later, tick)); }
  };

private:
  std::map<uint32_t, std::vector<Wait>> waits_; // by stream; the first is its start
};

} // namespace memreel::scan
