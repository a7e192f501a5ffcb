#include "cli/commands.h"
#include "cli/console.h"

#include <algorithm>
#include <array>
#include <fmt/core.h>

namespace memreel::cli {
namespace {

struct Command {
  const char *name;
  const char *summary;
  int (*run)(Arguments &);
};

constexpr std::array kCommands = {
    Command{"record", "Run a command and record every instrumented process under it", runRecord},
    Command{"info", "Say what a trace holds", runInfo},
    Command{"dump", "Print the accesses of a trace, in order", runDump},
    Command{"verify", "Replay a whole trace with every check", runVerify},
    Command{"overhead", "Show which code and operations made the log grow, and so slowed the recording", runOverhead},
    Command{"path", "Print the path of a compiler plugin", runPath},
    Command{"guard", "Run memreel-guard, which protects against an AArch64 code generation bug", runGuard},
};

std::string overview() {
  std::string text = "Records every load and store of a program, and reads them back.\n"
                     "Usage: memreel COMMAND [OPTIONS]\n\nCommands:\n";
  for (const Command &command : kCommands)
    text += fmt::format("  {:<10}{}\n", command.name, command.summary);
  return text + "\nOptions:\n"
                "  -h,--help  Print this help; after a command, that command's\n"
                "  --version  Print the version\n"
                "\nExample:\n"
                "  memreel-cc -O2 demo.c -o demo\n"
                "  memreel record -- ./demo\n"
                "  memreel dump trace.reel\n";
}

int dispatch(std::vector<std::string> words) {
  if (words.empty()) {
    std::fputs(overview().c_str(), stderr);
    return kBadInput;
  }
  if (words.size() == 2 && words.front() == "help")
    words = {words.back(), "--help"};
  std::string name = words.front();
  words.erase(words.begin());
  if (name == "--version" || name == "--help" || name == "-h" || name == "help") {
    print(name == "--version" ? "memreel " MEMREEL_VERSION "\n" : overview());
    return 0;
  }
  const auto *command = std::ranges::find_if(kCommands, [&](const Command &each) { return each.name == name; });
  if (command == kCommands.end())
    throw Error(fmt::format("there is no command '{}'; see `memreel --help`", name));
  Arguments arguments(name, command->summary, std::move(words));
  return command->run(arguments);
}

} // namespace
} // namespace memreel::cli

int main(int argc, char **argv) {
  using namespace memreel::cli;
  try {
    return dispatch({argv + std::min(argc, 1), argv + argc});
  } catch (const std::bad_alloc &) {
    say("out of memory; free some, or use fewer threads with -j");
  } catch (const std::exception &error) {
    say(error.what());
  }
  return kBadInput;
}
