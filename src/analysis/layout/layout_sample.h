// Keeps a bounded sample of a trace: runs of consecutive accesses, picked evenly and alike on every reading.
#pragma once

#include "analysis/layout/layout_trial.h"

namespace memreel::analysis {

class LayoutSample {
public:
  void see(const Batch &batch, StructMaps &maps);
  /// After the last batch.
  void finish();

  struct Run {
    uint64_t number = 0;
    uint64_t rank = 0; // the runs with the lowest are kept
    std::vector<StructAccess> accesses;
  };
  /// In the order of the trace. The start of one that follows a gap only warms the cache.
  const std::vector<Run> &runs() const { return runs_; }
  bool isWhole() const { return isWhole_; }
  uint64_t counted() const;

private:
  void begin(uint64_t number);

  std::vector<Run> runs_;
  uint64_t seen_ = 0;
  Run *filling_ = nullptr;
  bool isWhole_ = true;
};

} // namespace memreel::analysis
