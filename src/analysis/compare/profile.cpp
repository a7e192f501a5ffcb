#include "analysis/compare/profile.h"

namespace memreel::analysis {
namespace {

void addMisses(Measures &measures, const CacheCounts &counts) {
  measures.of(Metric::Accesses) += counts.accesses();
  measures.of(Metric::L1Misses) += counts.l1().misses();
  measures.of(Metric::L2Misses) += counts.l2().misses();
  measures.of(Metric::LlMisses) += counts.ll().misses();
}

void addBlocks(Measures &measures, const HeapCounts &counts) {
  measures.of(Metric::Allocations) += counts.allocated.blocks;
  measures.of(Metric::PeakHeap) += counts.atPeak.bytes;
}

} // namespace

std::vector<Metric> allMetrics() {
  std::vector<Metric> metrics(kMetricNames.size());
  for (size_t index = 0; index < metrics.size(); ++index)
    metrics[index] = static_cast<Metric>(index);
  return metrics;
}

Profiler::Profiler(Run &run, const HierarchyShape &shape, const std::vector<Metric> &metrics,
                   const std::vector<GroupBy> &groupings)
    : run_(run) {
  const auto wants = [&](Metric first, Metric last) {
    return std::ranges::any_of(metrics, [&](Metric metric) { return metric >= first && metric <= last; });
  };
  const std::vector<Stream> &streams = run.trace().streams();
  if (wants(Metric::Allocations, Metric::PeakHeap))
    for (const GroupBy by : groupings)
      heaps_.try_emplace(by, run, HeapOptions{.by = by, .blocks = run.options().filters});
  if (wants(Metric::FalseTransfers, Metric::FalseTransfers) && streams.size() > run.trace().processes().size())
    sharing_.emplace(run);
  if (wants(Metric::Accesses, Metric::LlMisses) || analyses().empty())
    cache_.emplace(run.trace(), CacheOptions{shape});
}

std::vector<Analysis *> Profiler::analyses() {
  std::vector<Analysis *> all;
  if (cache_)
    all.push_back(&*cache_);
  for (auto &[by, heap] : heaps_)
    all.push_back(&heap);
  if (sharing_)
    all.push_back(&*sharing_);
  return all;
}

Profile Profiler::profile(GroupBy by) const {
  Profile profile{by, {}, {}};
  std::map<std::string, ProfileRow> rows;
  const auto rowOf = [&](const Group &group) -> ProfileRow & {
    ProfileRow &row = rows.try_emplace(keyOf(group), ProfileRow{group}).first->second;
    if (const SourceLocation *place = group.declaration ? group.declaration->location : group.location)
      row.columns.insert(place->column);
    return row;
  };
  const Grouping grouping(run_.contexts(), by);
  if (cache_) {
    const CacheResult result = cache_->result(grouping);
    addMisses(profile.total, result.total);
    for (const auto &[group, counts] : result.rows)
      addMisses(rowOf(group).measures, counts);
  }
  if (const auto heap = heaps_.find(by); heap != heaps_.end()) {
    const HeapResult result = heap->second.result();
    addBlocks(profile.total, result.total);
    for (const HeapRow &row : result.rows)
      if (!row.pool)
        addBlocks(rowOf(row.group).measures, row.counts);
  }
  if (sharing_) {
    const SharingResult result = sharing_->result(grouping);
    profile.total.of(Metric::FalseTransfers) = result.total.falseTransfers;
    for (const auto &[group, counts] : result.rows)
      rowOf(group).measures.of(Metric::FalseTransfers) += counts.falseTransfers;
  }
  if (by == GroupBy::Line || by == GroupBy::Stack) {
    std::vector<std::set<uint32_t>> columns(grouping.size());
    for (uint32_t context = 0; context < run_.contexts().size(); ++context)
      columns[grouping.idOf(context)].insert(run_.contexts()[context].line->column);
    for (uint32_t id = 0; id < grouping.size(); ++id)
      if (const auto row = rows.find(keyOf(grouping[id])); row != rows.end())
        row->second.columns.merge(columns[id]);
  }
  for (auto &[key, row] : rows)
    profile.rows.push_back(std::move(row));
  return profile;
}

} // namespace memreel::analysis
