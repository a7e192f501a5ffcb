// Who reads and writes the most, and in what pattern.
#pragma once

#include "analysis/grouping.h"
#include "analysis/strides.h"

namespace memreel::analysis {

struct TopCounts {
  uint64_t reads = 0;
  uint64_t writes = 0;
  uint64_t readBytes = 0;
  uint64_t writtenBytes = 0;
  // By the step from the last access of the same code in the same epoch. It takes one or two accesses to tell.
  uint64_t constant = 0;
  uint64_t strided = 0;
  uint64_t irregular = 0;
  Strides strides;

  uint64_t accesses() const { return reads + writes; }
  uint64_t bytes() const { return readBytes + writtenBytes; }
  /// The most common.
  Step pattern() const;
  TopCounts &operator+=(const TopCounts &other);
};

enum class TopOrder : uint8_t { Accesses, Reads, Writes, Bytes };

struct TopResult {
  GroupBy by = GroupBy::Line;
  TopCounts total;
  std::vector<Row<TopCounts>> rows;
};

class Top final : public Analysis {
public:
  Top();
  ~Top() override;

  Needs needs() const override { return {}; }
  Division division() const override { return Division::ByEpoch; }
  void see(const Batch &batch) override;
  Observer *addWorker(Merges &) override;
  void finish() override;

  TopResult result(const Grouping &grouping, TopOrder order = TopOrder::Accesses) const;

private:
  class Counter;

  std::vector<std::unique_ptr<Counter>> counters_; // its own, and one for each worker
  std::vector<TopCounts> byContext_;
};

} // namespace memreel::analysis
