// The totals and rows of one trace that `compare` sets beside those of another.
#pragma once

#include "analysis/cache/cache.h"
#include "analysis/heap/heap.h"
#include "analysis/sharing/sharing.h"

#include <set>

namespace memreel::analysis {

enum class Metric : uint8_t { Accesses, L1Misses, L2Misses, LlMisses, Allocations, PeakHeap, FalseTransfers };
inline constexpr std::array<std::string_view, 7> kMetricNames = {
    "accesses", "l1_misses", "l2_misses", "ll_misses", "allocations", "peak_heap", "false_transfers"};

std::vector<Metric> allMetrics();

struct Measures : std::array<uint64_t, kMetricNames.size()> {
  uint64_t &of(Metric metric) { return (*this)[static_cast<size_t>(metric)]; }
  uint64_t of(Metric metric) const { return (*this)[static_cast<size_t>(metric)]; }
};

struct ProfileRow {
  Group group;
  Measures measures{};
  std::set<uint32_t> columns{}; // of its code or its declaration, which mostly stay as they are when a line moves
};

struct Profile {
  GroupBy by = GroupBy::Line;
  Measures total{};
  std::vector<ProfileRow> rows;
};

/// It runs only the analyses that the metrics need.
class Profiler {
public:
  Profiler(Run &run, const HierarchyShape &shape, const std::vector<Metric> &metrics,
           const std::vector<GroupBy> &groupings);

  std::vector<Analysis *> analyses();
  /// For one of those groupings, once the run has fed the analyses. It points into the run.
  Profile profile(GroupBy by) const;

private:
  Run &run_;
  std::optional<Cache> cache_;
  std::map<GroupBy, Heap> heaps_;
  std::optional<Sharing> sharing_;
};

} // namespace memreel::analysis
