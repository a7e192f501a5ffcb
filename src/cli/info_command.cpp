#include "cli/commands.h"
#include "cli/console.h"
#include "cli/reading.h"
#include "output/summary.h"

namespace memreel::cli {
namespace {

int runInfo(Arguments &arguments) {
  ReadingOptions options;
  addReadingOptions(arguments, options);
  arguments.parse();

  Trace trace = openTrace(options);
  query::Census census = replayAll(trace, options);
  print(options.json ? output::infoJson(trace, census) : output::infoText(trace, census));
  return 0;
}

const Registration kCommand({"info", Group::Reading, 1, "Say what a trace holds", runInfo});

} // namespace
} // namespace memreel::cli
