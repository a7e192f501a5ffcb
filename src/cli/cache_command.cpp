#include "analysis/cache/cache_answer.h"
#include "cli/analysing.h"
#include "cli/cache_options.h"
#include "cli/commands.h"
#include "output/json.h"

namespace memreel::cli {
namespace {

int runCache(Arguments &arguments) {
  AnalysisOptions options;
  CacheShapeOptions shape;
  analysis::CacheOrder order{};
  bool causes = false;
  bool prefetcher = false;
  addGrouping(arguments, options);
  addSorting(arguments, {"l1", "l2", "ll", "tlb"},
             [&](size_t index) { order = static_cast<analysis::CacheOrder>(index); });
  arguments.flag("--causes", causes, "Split misses into compulsory, capacity, conflict and coherence; slower");
  arguments.flag("--prefetcher", prefetcher, "Count the misses that a stride prefetcher would hide as hits");
  shape.addTo(arguments);
  shape.addTlbTo(arguments);
  addWarmUp(arguments, options);
  addAnalysisOptions(arguments, options);
  arguments.example("memreel cache trace.reel --by object --causes --l1 48K,12,64");
  arguments.parse();

  const analysis::CacheOptions cacheOptions{shape.shape(), causes, prefetcher};
  if (order == analysis::CacheOrder::L2 && !cacheOptions.shape.l2)
    throw arguments.usageError("--sort l2 needs a second level, so give one with --l2");
  AnalysisRun run(options);
  analysis::Cache cache(run.trace(), cacheOptions);
  run.feed({&cache});
  const analysis::CacheResult result = cache.result(run.grouping(), order);
  return options.reading.json ? run.answer(analysis::cacheJson(result, options.top))
                              : run.answer(analysis::cacheText(result, options.top));
}

const Registration kCommand({"cache", Group::Analysis, 2, "Simulate caches and a TLB, and show whose misses they are",
                             runCache});

} // namespace
} // namespace memreel::cli
