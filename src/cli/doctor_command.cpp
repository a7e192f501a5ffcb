#include "cli/commands.h"
#include "cli/console.h"
#include "toolchain/doctor.h"

namespace memreel::cli {
namespace {

int runDoctor(Arguments &arguments) {
  std::vector<std::string> asked;
  bool json = false;
  arguments.option("--compiler", "PROGRAM", "Try only this clang, or cargo; repeatable", "a clang or cargo",
                   [&](const std::string &name) {
                     asked.push_back(name);
                     return !name.empty();
                   });
  arguments.flag("--json", json, "Answer in JSON");
  arguments.example("memreel doctor --compiler clang-22 --compiler cargo");
  arguments.parse();

  return toolchain::examine(asked, json, print) ? 0 : kNegativeAnswer;
}

const Registration kCommand({"doctor", Group::Tools, 1,
                             "Compile, record and replay a small program with each compiler, and explain what fails",
                             runDoctor});

} // namespace
} // namespace memreel::cli
