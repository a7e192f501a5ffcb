#include "cli/commands.h"
#include "cli/console.h"
#include "cli/reading.h"
#include "output/log_sources.h"

namespace memreel::cli {
namespace {

int runOverhead(Arguments &arguments) {
  ReadingOptions options;
  size_t top = 20;
  addReadingOptions(arguments, options);
  arguments.number("--top", "List this many sites (default: 20)", 0, UINT32_MAX, [&](uint64_t count) { top = count; });
  arguments.parse();

  const Trace trace = openTrace(options);
  const auto [sources, failures] = scan::profileLog(trace, options.jobs);
  for (const std::string &failure : failures)
    warn(failure);
  print(options.json ? output::logSourcesJson(sources, top) : output::logSourcesText(sources, top));
  return failures.empty() ? 0 : kNegativeAnswer;
}

const Registration kCommand({"overhead", Group::Tools, 3,
                             "Show which code and operations made the log grow, and so slowed the recording",
                             runOverhead});

} // namespace
} // namespace memreel::cli
