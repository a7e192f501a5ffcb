#include "guard/commands/commands.h"
#include "guard/host/basics.h"
#include "guard/triage/reduce.h"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

namespace memreel::guard {
namespace {

// llc spells its long options with one dash and allows -O=2.
std::string inOwnSpelling(const std::string &argument) {
  const std::string_view name = after(argument, "", "=");
  if (name == "-mtriple" || name == "-mcpu" || name == "-mattr" || name == "-global-isel")
    return "-" + argument;
  return name == "-O" ? replaceAll(argument, "=", "") : argument;
}

void addIrOptions(CLI::App &command, IrOptions &options) {
  command.add_option("FILE", options.input, "LLVM IR or bitcode; - for standard input")->required();
  command.add_option("-O", options.level, "Optimisation level (default 2)")
      ->check(CLI::IsMember({"0", "1", "2", "3", "s", "z"}));
  command.add_option("--mtriple", options.triple, "Target (default: the file's own, or aarch64-unknown-linux-gnu)");
  command.add_option("--mcpu", options.cpu, "Processor");
  command.add_option("--mattr", options.features, "Target features, as in +sve,-lse")->allow_extra_args(false);
  command.add_flag_function(
      "--global-isel", [&](int64_t value) { options.globalIsel = value > 0; },
      "Only GlobalISel; with =0, only SelectionDAG (default: both)");
  command.add_flag("--as-is", options.asIs, "Do not also try the IR after the optimiser");
  command.add_option("--llvm", options.llvm, "Use only this major version of LLVM")->check(CLI::PositiveNumber);
  command.footer("As in llc, -mtriple, -mcpu, -mattr and -global-isel also work with one dash.");
}

int dispatch(Words arguments) {
  if (!arguments.empty() && arguments[0] == kJudgeCommand)
    return judgeCandidate({arguments.begin() + 1, arguments.end()});

  CLI::App app("Finds and works around LLVM's AArch64 sink-and-fold bug, and reduces any backend crash.",
               "memreel-guard");
  app.set_version_flag("--version", "memreel-guard " MEMREEL_VERSION);
  app.require_subcommand(0, 1);
  IrOptions ir;
  Words words;
  std::string output;
  bool json = false, skipVerification = false;
  double timeout = 300;

  CLI::App *probe = app.add_subcommand("probe", "Test compilers for the bug and print the fix for each");
  probe->add_option("COMPILER", words, "clang, llc or rustc (default: all on the PATH)");
  CLI::App *check = app.add_subcommand("check", "Name the functions that would hit the bug; exit 1 if any");
  addIrOptions(*check, ir);
  CLI::App *fix = app.add_subcommand("fix", "Write IR that an unpatched compiler handles correctly");
  addIrOptions(*fix, ir);
  fix->add_option("-o,--output", output, "Where to write: .ll for text, .bc for bitcode, - for standard output")
      ->required();
  fix->add_flag("--no-verify", skipVerification, "Do not run `check` on the result");
  CLI::App *triage = app.add_subcommand("triage", "Reduce a crash of clang or llc and write a bug report");
  triage->add_option("-o,--output", output, "Folder for report.md, reduced.ll, captured.ll and crash.txt")->required();
  triage->add_option("--timeout", timeout, "Seconds for the whole job; the best result so far is kept (default 300)")
      ->check(CLI::Range(0.001, 1e7).description(""));
  triage->footer("Put the command after --, as in: memreel-guard triage -o crash -- clang -O2 -c input.c");
  for (CLI::App *command : {probe, check, triage})
    command->add_flag("--json", json, "Print the result as JSON");

  if (const auto dashes = std::ranges::find(arguments, "--"); dashes != arguments.end() && arguments[0] == "triage") {
    words.assign(dashes + 1, arguments.end());
    arguments.erase(dashes, arguments.end());
  }
  std::ranges::transform(arguments, arguments.begin(), inOwnSpelling);
  try {
    app.parse(Words(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::Success &helpOrVersion) {
    return app.exit(helpOrVersion);
  } catch (const CLI::ParseError &error) {
    const std::vector<CLI::App *> chosen = app.get_subcommands();
    if (*triage && words.empty())
      throw Failure("usage: memreel-guard triage -o DIR [--timeout SECONDS] [--json] -- COMMAND...");
    throw Failure(
        fmt::format("{}. See memreel-guard {}--help", error.what(), chosen.empty() ? "" : chosen[0]->get_name() + " "));
  }

  catchInterruptions();
  setenv(kNoSymbolsVariable, "1", 1);
  if (*probe)
    return runProbe(words, json);
  if (*check)
    return runCheck(ir, json);
  if (*fix)
    return runFix(ir, output, !skipVerification);
  if (*triage)
    return runTriage(words, output, timeout, json);
  fmt::print(stderr, "{}", app.help());
  return kExitBadInput;
}

} // namespace

} // namespace memreel::guard

int main(int argc, char **argv) {
  using namespace memreel::guard;
  try {
    const int status = dispatch({argv + 1, argv + argc});
    if (std::fflush(stdout) != 0)
      throw Failure("cannot write to standard output");
    return status;
  } catch (const std::exception &error) {
    std::fflush(stdout);
    std::fprintf(stderr, "memreel-guard: %s\n", error.what());
    const auto *failure = dynamic_cast<const Failure *>(&error);
    return interruption() != 0 ? 128 + interruption() : failure ? failure->status() : kExitBadInput;
  }
}
