#include "cli/commands.h"
#include "cli/console.h"
#include "cli/reading.h"
#include "output/summary.h"

namespace memreel::cli {

int runInfo(Arguments &arguments) {
  ReadingOptions options;
  addReadingOptions(arguments, options);
  arguments.parse();

  Trace trace = openTrace(options);
  query::Census census = replayAll(trace, options);
  print(options.json ? output::infoJson(trace, census) : output::infoText(trace, census));
  return 0;
}

} // namespace memreel::cli
