// Every analysis of a report, from one replay.
#pragma once

#include "analysis/cache.h"
#include "analysis/heat_map.h"
#include "analysis/top.h"
#include "cli/analysing.h"

namespace memreel::cli {

/// It points into the run, which must outlive it.
struct Results {
  Results(AnalysisRun &run, const analysis::CacheOptions &cacheOptions);

  // By line, function, object and field.
  std::vector<analysis::TopResult> top;
  std::vector<analysis::CacheResult> cache;
  analysis::HeatMap heatMap;

  const analysis::TopResult &topByLine() const { return top.front(); }
  const analysis::CacheResult &cacheByLine() const { return cache.front(); }
};

} // namespace memreel::cli
