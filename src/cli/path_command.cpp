#include "cli/commands.h"
#include "cli/console.h"

#include <filesystem>
#include <fmt/core.h>

namespace memreel::cli {

int runPath(Arguments &arguments) {
  std::string plugin;
  uint64_t version = 22;
  arguments.positional("PLUGIN", plugin, "tracer or guard");
  arguments.number("--llvm", "For this major version of LLVM (default: the newest that was built for)", 1, 999,
                   [&](uint64_t given) { version = given; });
  arguments.example("opt-22 -load-pass-plugin=$(memreel path tracer) -passes=memory-trace in.ll -o out.bc");
  arguments.parse();
  if (plugin != "tracer" && plugin != "guard")
    throw arguments.usageError(fmt::format("the plugins are tracer and guard, not '{}'", plugin));
  auto prefix = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  auto path = prefix / "lib/memreel" / fmt::format("{}-{}.so", plugin, version);
  if (!exists(path))
    throw Error(fmt::format("there is no {}; install llvm-{}-dev and build memreel again", path.string(), version));
  print(path.string() + '\n');
  return 0;
}

} // namespace memreel::cli
