#include "guard/commands/commands.h"
#include "guard/commands/json.h"
#include "guard/host/basics.h"
#include "guard/triage/capture.h"
#include "guard/triage/reduce.h"
#include "guard/triage/report.h"

#include <fmt/core.h>

namespace memreel::guard {
namespace {

struct Outputs {
  explicit Outputs(const Path &folder)
      : captured(folder / "captured.ll"), reduced(folder / "reduced.ll"), report(folder / "report.md"),
        crash(folder / "crash.txt") {}
  Path captured;
  Path reduced;
  Path report;
  Path crash;
};

void refuseToOverwriteInputs(const Words &command, const Outputs &outputs) {
  for (const std::string &word : command)
    for (const Path &output : {outputs.captured, outputs.reduced, outputs.report, outputs.crash})
      if (isSameFile(word, output))
        throw Failure(fmt::format("the command uses {}, which triage would overwrite. Give -o another folder", word));
}

nlohmann::ordered_json toJson(const Trials &trials) {
  auto list = nlohmann::ordered_json::array();
  for (const Trial &trial : trials)
    list.push_back({{"change", trial.change}, {"result", trial.resultName()}, {"detail", trial.detail}});
  return list;
}

nlohmann::ordered_json toJson(const Triage &triage, const Outputs &outputs) {
  const Findings &findings = triage.findings;
  return {{"pass", triage.capture.crash.pass},
          {"function", triage.capture.crash.function},
          {"message", triage.capture.crash.message},
          {"signal", triage.capture.crash.signal},
          {"pass_option", findings.passOption},
          {"triple", findings.triple},
          {"sink_and_fold", findings.isSinkAndFold},
          {"instructions_before", triage.capturedInstructions},
          {"instructions_after", countInstructions(triage.reducedIr)},
          {"complete", triage.whyIncomplete.empty()},
          {"command", triage.capture.reproducer.command(outputs.reduced)},
          {"removals", toJson(findings.instructions)},
          {"targets", toJson(findings.targets)},
          {"selectors", toJson(findings.selectors)},
          {"levels", toJson(findings.levels)},
          {"versions", toJson(findings.versions)},
          {"workarounds", toJson(findings.workarounds)}};
}

void printSummary(const Triage &triage, const Outputs &outputs) {
  fmt::print("{}.\n", triage.headline());
  if (!triage.capture.crash.message.empty())
    fmt::print("  {}\n", visible(triage.capture.crash.message));
  if (triage.findings.isSinkAndFold)
    fmt::print("This is the AArch64 sink-and-fold bug.\n");
  fmt::print("Reduced from {} to {}: {}\n", triage.capturedInstructions,
             counted(countInstructions(triage.reducedIr), "instruction"), outputs.reduced.string());
  if (!triage.whyIncomplete.empty())
    fmt::print("Reduction is incomplete: {}.\n", triage.whyIncomplete);
  if (!triage.findings.passOption.empty())
    fmt::print("{} turns the pass off.\n", visible(triage.findings.passOption));
  const Words working = triage.workingWorkarounds();
  fmt::print("Workarounds:\n");
  if (working.empty())
    fmt::print("  {}\n", triage.noWorkaround());
  for (const std::string &workaround : working)
    fmt::print("  {}\n", visible(workaround));
  fmt::print("Report: {}\n", outputs.report.string());
}

} // namespace

int runTriage(const Words &command, const std::string &folder, double timeout, bool json) {
  if (command.empty())
    throw Failure("no command to triage. Put it after --, as in: memreel-guard triage -o crash -- llc -O2 input.ll");
  const Outputs outputs(folder);
  refuseToOverwriteInputs(command, outputs);
  if (isFile(folder))
    throw Failure(fmt::format("{} is a file. Give -o a folder", folder));

  Session session(timeout);
  Triage triage;
  triage.command = command;
  triage.capture = captureCrash(session, command);
  session.say(triage.headline());

  std::error_code error;
  if (std::filesystem::create_directories(folder, error); error)
    throw Failure(fmt::format("cannot create {}: {}", folder, error.message()));
  std::filesystem::remove(outputs.report, error); // It would describe an earlier crash.
  const std::string captured = readFile(triage.capture.ir);
  writeFile(outputs.captured, captured);
  triage.capturedInstructions = countInstructions(captured);
  writeFile(outputs.crash, triage.capture.firstOutput);

  // A first report, for whoever does not wait for the rest.
  triage.findings = experimentBeforeReduction(session, triage.capture);
  triage.reducedIr = captured;
  triage.whyIncomplete = "it has not finished";
  writeFile(outputs.reduced, captured);
  writeFile(outputs.report, writeReport(triage));
  if (const Words working = triage.workingWorkarounds(); !working.empty())
    session.say("a workaround: " + visible(working.front()));

  triage.whyIncomplete = reduce(session, triage.capture, outputs.reduced);
  triage.reducedIr = readFile(outputs.reduced);
  experimentAfterReduction(session, triage.capture, outputs.reduced, triage.findings);
  writeFile(outputs.report, writeReport(triage));
  if (session.isOver())
    session.say("stopped early; the report marks what was not tried");
  json ? printJson(toJson(triage, outputs)) : printSummary(triage, outputs);
  throwIfInterrupted();
  return 0;
}

} // namespace memreel::guard
