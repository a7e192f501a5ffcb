#include "cli/commands.h"
#include "cli/console.h"

#include <algorithm>
#include <array>
#include <fmt/core.h>
#include <utility>

namespace memreel::cli {
namespace {

constexpr std::array kGroupTitles = {"Record", "Read", "Debug", "Analyse", "Other"};

std::vector<Command> &commands() {
  static std::vector<Command> all;
  return all;
}

std::string overview() {
  std::string text = "Records every load and store of a program, and reads them back.\n"
                     "Usage: memreel COMMAND [OPTIONS]\n";
  std::ranges::sort(commands(), {}, [](const Command &command) { return std::pair(command.group, command.rank); });
  std::optional<Group> group;
  for (const Command &command : commands()) {
    if (std::exchange(group, command.group) != command.group)
      text += fmt::format("\n{}:\n", kGroupTitles[static_cast<size_t>(command.group)]);
    text += fmt::format("  {:<10}{}\n", command.name, command.summary);
  }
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
  const auto command = std::ranges::find_if(commands(), [&](const Command &each) { return each.name == name; });
  if (command == commands().end())
    throw Error(fmt::format("there is no command '{}'; see `memreel --help`", name));
  Arguments arguments(name, command->summary, std::move(words));
  return command->run(arguments);
}

} // namespace

Registration::Registration(const Command &command) { commands().push_back(command); }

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
