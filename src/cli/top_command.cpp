#include "analysis/top/top_answer.h"
#include "cli/analysing.h"
#include "cli/commands.h"
#include "output/json.h"

namespace memreel::cli {
namespace {

int runTop(Arguments &arguments) {
  AnalysisOptions options;
  analysis::TopOrder order{};
  addGrouping(arguments, options);
  addSorting(arguments, {"accesses", "reads", "writes", "bytes"},
             [&](size_t index) { order = static_cast<analysis::TopOrder>(index); });
  addAnalysisOptions(arguments, options);
  arguments.example("memreel top trace.reel --by field --writes");
  arguments.parse();

  AnalysisRun run(options);
  analysis::Top top;
  run.feed({&top});
  const analysis::TopResult result = top.result(run.grouping(), order);
  return options.reading.json ? run.answer(analysis::topJson(result, options.top))
                              : run.answer(analysis::topText(result, options.top));
}

const Registration kCommand({"top", Group::Analysis, 1, "Show who reads and writes the most, and in what pattern",
                             runTop});

} // namespace
} // namespace memreel::cli
