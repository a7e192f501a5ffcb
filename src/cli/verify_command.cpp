#include "cli/commands.h"
#include "cli/console.h"
#include "cli/reading.h"
#include "output/summary.h"

namespace memreel::cli {
namespace {

int runVerify(Arguments &arguments) {
  ReadingOptions options;
  addReadingOptions(arguments, options);
  arguments.parse();

  Trace trace = openTrace(options);
  query::Census census = replayAll(trace, options);
  print(options.json ? output::verdictJson(trace, census) : output::verdictText(trace, census));
  return census.sound ? 0 : kNegativeAnswer;
}

const Registration kCommand({"verify", Group::Reading, 3, "Replay a whole trace with every check", runVerify});

} // namespace
} // namespace memreel::cli
