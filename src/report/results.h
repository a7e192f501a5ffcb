// Every analysis of a report, from one replay.
#pragma once

#include "analysis/cache/cache.h"
#include "analysis/heap/heap.h"
#include "analysis/heat_map/heat_map.h"
#include "analysis/layout/layout_result.h"
#include "analysis/reuse/reuse.h"
#include "analysis/sharing/sharing.h"
#include "analysis/top/top.h"
#include "analysis/waste/waste.h"
#include "cli/analysing.h"

namespace memreel::cli {

/// It points into the run, which must outlive it.
struct Results {
  Results(AnalysisRun &run, const analysis::CacheOptions &cacheOptions);

  // By line, function, object and field.
  std::vector<analysis::TopResult> top;
  std::vector<analysis::CacheResult> cache;
  std::vector<analysis::ReuseResult> reuse;
  analysis::LayoutResult layout;
  analysis::SharingResult sharing; // by field
  analysis::WasteResult waste;     // by line
  analysis::HeapResult heap;       // by stack
  analysis::HeatMap heatMap;

  const analysis::TopResult &topByLine() const { return top.front(); }
  const analysis::CacheResult &cacheByLine() const { return cache.front(); }
  const analysis::ReuseResult &reuseByLine() const { return reuse.front(); }
};

} // namespace memreel::cli
