// Replays a whole trace with every check, and counts what it holds.
#pragma once

#include "memreel/trace.h"

#include <map>

namespace memreel::query {

struct HeapTotals {
  uint64_t allocations = 0;
  uint64_t releases = 0;
  uint64_t allocatedBytes = 0;
  uint64_t mappings = 0;
  uint64_t mappedBytes = 0;
  uint64_t poolAllocations = 0;
};

struct ThreadTotals {
  const Stream *own = nullptr;    // the others are those of its signal handlers
  const Stream *ending = nullptr; // the one of them all that says the most about how it ended
  uint64_t accesses = 0;
};

struct Census {
  EpochSummary total; // with what each failed epoch has before its failure
  /// By process, then thread. A thread that calls exec goes on as another.
  std::map<uint32_t, std::map<uint32_t, ThreadTotals>> threads;
  HeapTotals heap;
  size_t failedEpochs = 0;
  std::vector<std::string> failures; // a sentence for each of those, in order, and for each damaged heap chunk
  bool sound = false;                // no failure, and no damage to the file
  bool complete = false;             // no failure, and no gap

  uint64_t accesses() const { return total.reads + total.writes; }
  size_t threadCount() const;
};

uint64_t countTicks(const Trace &trace);
/// `advance` is told of the ticks that have been replayed, from any thread.
Census takeCensus(const Trace &trace, unsigned jobs, const std::function<void(uint64_t)> &advance);

} // namespace memreel::query
