#include "cli/commands.h"
#include "cli/console.h"
#include "support/installation.h"

#include <fmt/format.h>

namespace memreel::cli {
namespace {

int runPath(Arguments &arguments) {
  std::string plugin;
  std::optional<unsigned> version;
  arguments.positional("PLUGIN", plugin, "tracer or guard");
  arguments.number("--llvm", "For this major version of LLVM (default: the newest that was built for)", 1, 999,
                   [&](uint64_t given) { version = given; });
  arguments.example("opt-22 -load-pass-plugin=$(memreel path tracer) -passes=memory-trace in.ll -o out.bc");
  arguments.parse();
  if (plugin != "tracer" && plugin != "guard")
    throw arguments.usageError(fmt::format("the plugins are tracer and guard, not '{}'", plugin));

  std::vector<unsigned> versions = support::pluginVersions(plugin);
  if (versions.empty())
    throw Error(fmt::format("there is no {} plugin in {}; build and install all of memreel", plugin,
                            support::partsFolder().string()));
  if (version && std::ranges::count(versions, *version) == 0)
    throw Error(
        fmt::format("there is no {} plugin for LLVM {}; use LLVM {}", plugin, *version, fmt::join(versions, " or ")));
  print(support::pluginPath(plugin, version.value_or(versions.front())).string() + '\n');
  return 0;
}

const Registration kCommand({"path", Group::Tools, 4, "Print the path of a compiler plugin", runPath});

} // namespace
} // namespace memreel::cli
