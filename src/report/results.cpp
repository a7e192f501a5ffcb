#include "report/results.h"

#include "analysis/layout/layout.h"

namespace memreel::cli {
namespace {

using analysis::GroupBy;

constexpr size_t kStructs = 12;
// Together with the rest, these keep a report within 2 GiB.
constexpr uint64_t kWasteMemory = uint64_t{512} << 20;
constexpr uint64_t kSharingMemory = uint64_t{384} << 20;

} // namespace

Results::Results(AnalysisRun &run, const analysis::CacheOptions &cacheOptions) {
  const analysis::CacheShape &l1 = cacheOptions.shape.l1;
  analysis::Replay &replay = run.replay();
  analysis::Top topAnalysis;
  analysis::Cache cacheAnalysis(cacheOptions);
  analysis::Reuse reuseAnalysis({.lineBytes = l1.line, .cacheBytes = l1.size});
  analysis::Layout layoutAnalysis(cacheOptions.shape);
  analysis::Sharing sharingAnalysis(replay, {.lineBytes = std::clamp(l1.line, 16U, 64U), .maxMemory = kSharingMemory});
  analysis::Waste wasteAnalysis(replay, {.maxMemory = kWasteMemory});
  analysis::Heap heapAnalysis(replay);
  run.feed({&topAnalysis, &cacheAnalysis, &reuseAnalysis, &layoutAnalysis, &sharingAnalysis, &wasteAnalysis,
            &heapAnalysis, &heatMap});

  heap = heapAnalysis.result();
  for (GroupBy by : {GroupBy::Line, GroupBy::Function, GroupBy::Object, GroupBy::Field}) {
    const analysis::Grouping grouping(replay.contexts(), by);
    top.push_back(topAnalysis.result(grouping));
    cache.push_back(cacheAnalysis.result(grouping));
    reuse.push_back(reuseAnalysis.result(grouping));
    if (by == GroupBy::Line)
      waste = wasteAnalysis.result(grouping);
    if (by == GroupBy::Field) {
      layout = layoutAnalysis.result(grouping, {.top = kStructs});
      sharing = sharingAnalysis.result(grouping);
    }
  }
}

} // namespace memreel::cli
