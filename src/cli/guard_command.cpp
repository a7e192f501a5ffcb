#include "cli/commands.h"
#include "cli/parts.h"

#include <cerrno>
#include <cstring>
#include <fmt/core.h>
#include <unistd.h>

namespace memreel::cli {
namespace {

int runGuard(Arguments &arguments) {
  std::string program = prefixFolder() / "bin" / "memreel-guard";
  std::vector<std::string> words = arguments.words();
  std::vector<char *> argv = {program.data()};
  for (std::string &word : words)
    argv.push_back(word.data());
  argv.push_back(nullptr);
  execv(program.c_str(), argv.data());
  throw Error(fmt::format("cannot run {}: {}; build and install all of memreel", program, std::strerror(errno)));
}

const Registration kCommand({"guard", Group::Tools, 5,
                             "Run memreel-guard, which protects against an AArch64 code generation bug", runGuard});

} // namespace
} // namespace memreel::cli
