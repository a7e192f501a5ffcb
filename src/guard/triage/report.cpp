#include "guard/triage/report.h"

#include "guard/triage/reduce.h"

#include <fmt/core.h>

#include <algorithm>

namespace memreel::guard {
namespace {

constexpr size_t kMostDumpLines = 30;
constexpr size_t kMostIrLines = 300;

// More backticks than `text` has in a row.
std::string fenceFor(std::string_view text, size_t shortest) {
  std::string fence(shortest, '`');
  while (contains(text, fence))
    fence += '`';
  return fence;
}

std::string code(std::string_view text) {
  const std::string fence = fenceFor(text, 1);
  return fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", visible(text));
}

std::string block(std::string_view language, std::string_view text, size_t mostLines = std::string::npos) {
  const std::vector<std::string_view> lines = splitLines(trim(text));
  Words shown(lines.begin(), lines.begin() + std::min(lines.size(), mostLines));
  if (shown.size() < lines.size())
    shown.push_back(fmt::format("; ... and {}", counted(lines.size() - shown.size(), "more line")));
  return fmt::format("{0}{1}\n{2}\n{0}\n\n", fenceFor(text, 3), language, join(shown, "\n"));
}

std::string table(std::string_view heading, const Trials &trials) {
  if (trials.empty())
    return fmt::format("{}: not tried.\n\n", heading);
  std::string text = fmt::format("| {} | Result |\n| --- | --- |\n", heading);
  for (const Trial &trial : trials)
    text += fmt::format("| {} | {}{} |\n", replaceAll(code(trial.change), "|", "\\|"), trial.resultName(),
                        trial.detail.empty() ? "" : ": " + replaceAll(code(trial.detail), "|", "\\|"));
  return text + "\n";
}

std::string describe(const Triage &triage, std::string (*quote)(std::string_view)) {
  const Crash &crash = triage.capture.crash;
  const Compiler &compiler = triage.capture.reproducer.compiler;
  return fmt::format("{} {} crashes{}{}{}", compiler.kindName(), compiler.version,
                     crash.pass.empty() ? "" : " in " + quote(crash.pass),
                     crash.function.empty() ? "" : " on function " + quote(crash.function),
                     crash.signal.empty() ? "" : " with " + crash.signal);
}

std::string summarySection(const Triage &triage) {
  std::string text = fmt::format("# {}\n\nTarget: {}\n\n", describe(triage, code), code(triage.findings.triple));
  if (!triage.capture.crash.message.empty())
    text += fmt::format("Message: {}\n\n", code(triage.capture.crash.message));
  if (triage.findings.isSinkAndFold)
    text += "This is the known **AArch64 sink-and-fold bug** (llvm/llvm-project#187785): MachineSink folds an "
            "extension twice into an access that has it as both base and index. It can also give wrong code "
            "without a crash. LLVM 23 mends only some cases.\n\n";
  return text;
}

std::string reproducerSection(const Triage &triage) {
  std::string text = fmt::format("## Reproducer\n\nReduced from {} to {}.", triage.capturedInstructions,
                                 counted(countInstructions(triage.reducedIr), "instruction"));
  if (!triage.whyIncomplete.empty())
    text += fmt::format(" Reduction is incomplete: {}.", code(triage.whyIncomplete));
  return text + " Save this as `reduced.ll`:\n\n" + block("llvm", triage.reducedIr, kMostIrLines) +
         block("sh", quoteCommand(triage.capture.reproducer.command("reduced.ll"))) + "The original command was:\n\n" +
         block("sh", quoteCommand(triage.command));
}

std::string workaroundSection(const Triage &triage) {
  std::string text = "## Workarounds\n\nEach was tried on the IR before reduction. Give clang an LLVM option after "
                     "`-mllvm`. \"Compiles\" means that the compiler succeeded; the code was not run.\n\n";
  if (!triage.findings.passOption.empty())
    text += fmt::format("{} turns the crashing pass off.\n\n", code(triage.findings.passOption));
  const Words working = triage.workingWorkarounds();
  text += working.empty() ? fmt::format("{}\n", triage.noWorkaround()) : "Seen to work:\n\n";
  for (const std::string &workaround : working)
    text += fmt::format("- {}\n", code(workaround));
  return text + "\n<details><summary>All that were tried</summary>\n\n" +
         table("Workaround", triage.findings.workarounds) + "</details>\n\n";
}

} // namespace

std::string Triage::headline() const {
  return describe(*this, [](std::string_view name) { return "'" + visible(name) + "'"; });
}

Words Triage::workingWorkarounds() const {
  Words working;
  for (const Trial &trial : findings.workarounds)
    if (trial.result == Trial::Result::Compiles)
      working.push_back(trial.change);
  return working;
}

std::string_view Triage::noWorkaround() const {
  const bool triedAll = std::ranges::count(findings.workarounds, Trial::Result::NotTried, &Trial::result) == 0;
  return triedAll ? "None found." : "None found, but there was no time to try all.";
}

std::string writeReport(const Triage &triage) {
  const Findings &findings = triage.findings;
  std::string text = summarySection(triage) + reproducerSection(triage);
  text += "## Which instructions matter\n\nEach was removed in turn, with a new parameter in place of its result. "
          "One matters unless the same crash remains.\n\n" +
          table("Without", findings.instructions);
  text += "## What is affected\n\n" + table("Target", findings.targets) + table("Selector", findings.selectors) +
          table("Level", findings.levels) + table("Version", findings.versions);
  text += workaroundSection(triage);
  if (const std::string &output = triage.capture.firstOutput; !output.empty()) {
    const size_t start = output.find("Stack dump:");
    text += "## Stack dump\n\nFrom the original command; `crash.txt` has all that it printed.\n\n" +
            block("text", output.substr(start == std::string::npos ? 0 : start), kMostDumpLines);
  }
  return std::string(trim(text)) + "\n";
}

} // namespace memreel::guard
