#include "analysis/layout/layout.h"
#include "analysis/layout/layout_answer.h"
#include "cli/analysing.h"
#include "cli/cache_options.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "output/json.h"

namespace memreel::cli {
namespace {

int runLayout(Arguments &arguments) {
  AnalysisOptions options;
  CacheShapeOptions shape;
  analysis::LayoutChoice choice;
  options.by = analysis::GroupBy::Field;
  options.top = choice.top;
  arguments.option("--struct", "NAME", "Only this struct or class; may be a glob", "a name",
                   [&](const std::string &name) {
                     choice.names.push_back(name);
                     return !name.empty();
                   });
  addGrouping(arguments, options);
  shape.addTo(arguments);
  addWarmUp(arguments, options);
  addAnalysisOptions(arguments, options);
  arguments.example("memreel layout trace.reel --struct Particle --by line");
  arguments.parse();
  choice.top = options.top;
  choice.jobs = options.reading.jobs;
  choice.withSystemStructs = options.run.innermost;

  const analysis::HierarchyShape hierarchy = shape.shape();
  AnalysisRun run(options);
  analysis::Layout layout(run.trace(), hierarchy);
  run.feed({&layout});
  analysis::LayoutResult result = layout.result(run.grouping(), choice);
  if (const std::unique_ptr<analysis::Analysis> check = layout.checkOf(result))
    run.feed({check.get()}, "simulating the new orders");

  const int status =
      options.reading.json ? run.answer(analysis::layoutJson(result)) : run.answer(analysis::layoutText(result));
  if (result.structCount != 0 || result.total.accesses == 0)
    return status;
  say(choice.names.empty()
          ? "no access lies in a struct of the program's own; --innermost adds those of system headers, and "
            "`memreel top --by object` shows what there is"
          : "no access lies in a struct of that name; leave out --struct to see those that there are");
  return kNegativeAnswer;
}

const Registration kCommand({"layout", Group::Analysis, 5,
                             "Show each struct's hot and cold fields, and a better order for them", runLayout});

} // namespace
} // namespace memreel::cli
