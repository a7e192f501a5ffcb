#include "cli/commands.h"
#include "cli/console.h"
#include "output/log_sources.h"

namespace memreel::cli {
namespace {

int runOverhead(Arguments &arguments) {
  std::string path;
  bool json = false;
  size_t top = 20;
  arguments.positional("TRACE", path, "A file that `memreel record` wrote");
  arguments.flag("--json", json, "Answer in JSON");
  arguments.number("--top", "List this many sites (default: 20)", 0, UINT32_MAX, [&](uint64_t count) { top = count; });
  arguments.parse();

  const Trace::Contents contents(path);
  for (const std::string &gap : contents.index().gaps)
    warn(gap);
  const auto sources = replay::profileLog(contents);
  print(json ? output::logSourcesJson(sources, top) : output::logSourcesText(sources, top));
  return 0;
}

const Registration kCommand({"overhead", Group::Tools, 3,
                             "Show which code and operations made the log grow, and so slowed the recording",
                             runOverhead});

} // namespace
} // namespace memreel::cli
