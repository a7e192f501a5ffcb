#include "cli/report/results.h"

namespace memreel::cli {

using analysis::GroupBy;

Results::Results(AnalysisRun &run, const analysis::CacheOptions &cacheOptions) {
  analysis::Top topAnalysis;
  analysis::Cache cacheAnalysis(cacheOptions);
  run.feed({&topAnalysis, &cacheAnalysis, &heatMap});

  for (GroupBy by : {GroupBy::Line, GroupBy::Function, GroupBy::Object, GroupBy::Field}) {
    const analysis::Grouping grouping(run.replay().contexts(), by);
    top.push_back(topAnalysis.result(grouping));
    cache.push_back(cacheAnalysis.result(grouping));
  }
}

} // namespace memreel::cli
