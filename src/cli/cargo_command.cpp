#include "cli/commands.h"
#include "cli/recording.h"
#include "support/subprocess.h"
#include "toolchain/cargo_build.h"

#include <algorithm>
#include <fmt/core.h>

namespace memreel::cli {
namespace {

using toolchain::CargoBuild;

void addBuildOptions(Arguments &arguments, CargoBuild &build, bool &log, bool &check) {
  const auto addGlobs = [&](const std::string &name, std::vector<std::string> &globs, const std::string &help) {
    arguments.option(name, "GLOB", help, "a glob", [&globs](const std::string &glob) {
      globs.push_back(glob);
      return !glob.empty() && glob.find('\n') == std::string::npos;
    });
  };
  addGlobs("--only", build.only, "Trace only these functions or source files; repeatable");
  addGlobs("--skip", build.skip, "Do not trace these functions or source files; repeatable");
  arguments.flag("--no-deps", build.withoutDependencies, "Trace only the crates of the workspace");
  arguments.flag("--log", log, "Write memory-traces.log in place of recording");
  arguments.flag("--check", check, "Record and write memory-traces.log, to compare them");
}

void takeCargoWords(const Arguments &arguments, std::vector<std::string> words, CargoBuild &build) {
  if (words.size() > 1 && words.front().starts_with('+')) {
    setenv("RUSTUP_TOOLCHAIN", words.front().c_str() + 1, 1);
    words.erase(words.begin());
  }
  for (const std::string name : {"build", "run", "test"})
    if (words.front() == name || words.front() == name.substr(0, 1))
      build.subcommand = name;
  if (build.subcommand.empty())
    throw arguments.usageError(fmt::format("give build, run or test, not '{}'", words.front()));
  const auto dashes = std::ranges::find(words, "--");
  build.options.assign(words.begin() + 1, dashes);
  build.rest.assign(dashes, words.end());
}

/// When a build fails, cargo has said why, and its status is the answer.
void explainEmptyRecording(record::Outcome &outcome) {
  if (!outcome.foundNoInstrumentedCode)
    return;
  outcome.traceBytes = 0;
  outcome.failure = outcome.exitStatus != 0 ? ""
                                            : "nothing was recorded: cargo ran no instrumented code; check that it "
                                              "ran a program, and that --only and --skip leave some of it";
}

int runCargo(Arguments &arguments) {
  CargoBuild build;
  record::Options recording;
  bool log = false, check = false;
  addBuildOptions(arguments, build, log, check);
  addRecordingOptions(arguments, recording);
  arguments.example("memreel cargo build --release\n"
                    "  memreel cargo run --bin server -- input.txt\n"
                    "  memreel cargo -o tests.reel +1.95 test parser");
  takeCargoWords(arguments, arguments.parseUpToCommand(), build);
  checkRecordingOptions(arguments, recording);
  if (log && check)
    throw arguments.usageError("--check includes --log, so give only one of them");
  build.mode = log ? "log" : check ? "check" : "record";

  const auto has = [&](const char *option) { return std::ranges::count(build.options, option) != 0; };
  const bool wantsHelp = has("-h") || has("--help");
  if (!wantsHelp)
    prepareCargo(build);
  if (wantsHelp || log || build.subcommand == "build" || has("--no-run"))
    support::execute(build.command(), "install cargo, or put it on the PATH");
  recording.command = build.command();
  return recordCommand(recording, explainEmptyRecording);
}

const Registration kCommand({"cargo", Group::Recording, 2,
                             "Build a Rust project for tracing, and record it; COMMAND is build, run or test",
                             runCargo});

} // namespace
} // namespace memreel::cli
