// The memory that batches lie in, on their way from a Feeder to the observers.
#pragma once

#include "analysis/analysis.h"

namespace memreel::analysis {

struct Block {
  Block(const Needs &needs, size_t capacity)
      : touches(capacity), placements(needs.placements() ? capacity : 0), values(needs.values ? capacity : 0),
        ticks(needs.ticks ? capacity : 0), times(needs.sums ? capacity : 0) {}

  void showTo(Observer &observer) const {
    for (const Batch &batch : batches)
      observer.see(batch);
  }

  std::vector<Touch> touches;
  std::vector<Placement> placements;
  std::vector<uint64_t> values;
  std::vector<uint64_t> ticks;
  std::vector<uint32_t> times;
  std::vector<uint8_t> wideValues;
  std::vector<Event> events;
  std::vector<Batch> batches;
};

/// Where a Feeder gets empty blocks, and leaves full ones.
class BlockOutlet {
public:
  virtual ~BlockOutlet() = default;
  /// Whatever it holds has been seen by every observer.
  virtual Block &nextBlock() = 0;
  virtual void publish() = 0;
};

} // namespace memreel::analysis
