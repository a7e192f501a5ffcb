#include "cli/commands.h"
#include "cli/console.h"
#include "cli/reading.h"
#include "cli/source_options.h"
#include "output/origins.h"

namespace memreel::cli {
namespace {

int runDiff(Arguments &arguments) {
  ReadingOptions options;
  ReadingOptions otherOptions;
  names::SourceSearch sources;
  query::DiffOptions comparing;
  addReadingOptions(arguments, options);
  arguments.positional("OTHER", otherOptions.path, "Another recording of the same program");
  arguments.flag("--addresses", comparing.onlyAddresses,
                 "Ignore values, and list each line whose branch or address differs");
  arguments.text("--from", "NAME", "Start at this mark in each run, or where this function first runs",
                 comparing.start);
  arguments.option("--skip", "NAME", "Ignore differences at a FILE:LINE, in a function, or in a variable or field",
                   "a FILE:LINE or a name", [&](const std::string &name) {
                     comparing.skips.push_back(name);
                     return !name.empty();
                   });
  addSourceOptions(arguments, sources);
  arguments.example("memreel diff one-key.reel other-key.reel --addresses");
  arguments.parse();

  const Trace one = openTrace(options);
  const Trace other = openTrace(otherOptions);
  const names::Names ours(one, sourcesNear(options.path, sources));
  const names::Names theirs(other, sourcesNear(otherOptions.path, sources));
  const output::ComparedRuns runs{{&ours, &theirs}, {options.path, otherOptions.path}, comparing};
  const query::Comparison comparison = [&] {
    Progress progress("comparing", query::countTicks(one));
    comparing.jobs = options.jobs;
    comparing.advance = [&](uint64_t ticks) { progress.advance(ticks); };
    return query::compareRuns(runs.names, comparing);
  }();
  if (!comparison.sameBuild)
    warn("the traces are of different builds, so code that merely moved counts as a difference");
  print(options.json ? output::diffJson(runs, comparison) : output::diffText(runs, comparison));
  return comparison.isAllClear() ? 0 : comparison.differences.empty() ? kBadInput : kNegativeAnswer;
}

const Registration kCommand({"diff", Group::Debugging, 7, "Find where two runs of a program part", runDiff});

} // namespace
} // namespace memreel::cli
