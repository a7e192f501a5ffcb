#include "guard/triage/reduce.h"

#include "guard/host/basics.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace memreel::guard {
namespace {

// The rest of the time is for the experiments.
constexpr double kShareOfTime = 0.7;
constexpr const char *kCandidate = "{candidate}";

// The judge's arguments. They go in a file, because llvm-reduce would read some of them as its own.
enum Field { kBest, kPass, kKey, kPatience, kCommand };

void adoptIfSameCrash(Session &session, const Capture &capture, const Path &candidate, const Path &best) {
  const auto crash =
      findCrash(session.run(capture.reproducer.command(candidate), {.deadline = secondsFromNow(capture.patience())}));
  if (crash && crash->isSameAs(capture.crash))
    writeFile(best, readFile(candidate));
}

// Much quicker than llvm-reduce on a large module. It also respells IR that is newer than any llvm-reduce here.
void tryShortcuts(Session &session, const Capture &capture, const Path &best) {
  const std::optional<Worker> worker = session.workerFor(capture.reproducer.compiler, best);
  const Path candidate = session.scratch() / "shortcut.ll";
  if (worker && worker->print({best}, candidate))
    adoptIfSameCrash(session, capture, candidate, best);
  if (worker && worker->isolate({best}, capture.crash.function, candidate))
    adoptIfSameCrash(session, capture, candidate, best);
}

Path writeJudgeArguments(const Session &session, const Capture &capture, const Path &best) {
  const Path file = session.scratch() / "judge";
  const Words fields{best, capture.crash.pass, capture.crash.key, std::to_string(int(capture.patience()))};
  writeFile(file, join(fields + capture.reproducer.command(kCandidate), std::string(1, '\0')));
  return file;
}

} // namespace

size_t countInstructions(std::string_view ir) {
  size_t count = 0;
  bool inBody = false, inSwitch = false;
  for (const std::string_view whole : splitLines(ir)) {
    const std::string_view line = trim(whole), word = after(line, "", " ");
    if (word == "define" || word == "}")
      inBody = word == "define";
    else if (inSwitch)
      inSwitch = !line.starts_with("]");
    else if (inBody && !line.empty() && !line.starts_with(";") && !line.starts_with("#") && !word.ends_with(":") &&
             word != "to" && word != "cleanup" && word != "catch" && word != "filter") {
      ++count;
      inSwitch = word == "switch" && !contains(line, "]");
    }
  }
  return count;
}

std::string reduce(Session &session, const Capture &capture, const Path &best) {
  size_t reported = countInstructions(readFile(best));
  session.say(fmt::format("reducing {}", counted(reported, "instruction")));
  tryShortcuts(session, capture, best);

  const std::optional<std::string> matching = findMatchingTool(capture.reproducer.compiler, "llvm-reduce");
  const Words reducers = matching ? Words{*matching} : findAllVersions("llvm-reduce");
  RunOptions options{.deadline = secondsFromNow(secondsUntil(session.deadline()) * kShareOfTime)};
  // The judge can be killed as it writes, so it does so in the scratch folder.
  const Path accepted = session.scratch() / "accepted.ll";
  const auto keepAccepted = [&] {
    const std::string ir = readFile(isFile(accepted) ? accepted : best);
    writeFile(best, ir);
    if (const size_t now = countInstructions(ir); now != std::exchange(reported, now))
      session.say(fmt::format("reducing: {} left", counted(now, "instruction")));
  };
  Deadline nextLook = Clock::now();
  options.whileWaiting = [&] {
    if (Clock::now() < nextLook)
      return;
    nextLook = secondsFromNow(2);
    keepAccepted();
  };

  std::string problem = "llvm-reduce was not found; install it with LLVM's tools";
  for (const std::string &reducer : reducers) {
    const Path start = session.scratch() / "start.ll";
    writeFile(start, readFile(best));
    const Outcome outcome =
        session.run({reducer, "--test=" + ownExecutable().string(), std::string("--test-arg=") + kJudgeCommand,
                     "--test-arg=" + writeJudgeArguments(session, capture, accepted).string(), start, "-o",
                     session.scratch() / "end.ll"},
                    options);
    keepAccepted();
    if (outcome.succeeded())
      return "";
    if (outcome.stopped())
      return interruption() != 0 ? "it was interrupted" : "time ran out; raise --timeout to go further";
    problem = fmt::format("{} failed: {}", reducer, firstError(outcome));
  }
  return problem;
}

int judgeCandidate(const Words &arguments) {
  if (arguments.size() != 2)
    throw Failure("this subcommand is for triage's own use");
  Words fields{""};
  for (const char c : readFile(arguments[0])) {
    if (c == '\0')
      fields.emplace_back();
    else
      fields.back() += c;
  }
  if (fields.size() <= kCommand)
    throw Failure("this subcommand is for triage's own use");
  // llvm-reduce offers the same candidate many times over, so verdicts are kept beside the arguments.
  const std::string candidate = readFile(arguments[1]);
  const Path verdict = fmt::format("{}-{:x}-{}", arguments[0], std::hash<std::string>()(candidate), candidate.size());
  if (!isFile(verdict)) {
    Words command(fields.begin() + kCommand, fields.end());
    std::ranges::replace(command, std::string(kCandidate), arguments[1]);
    const auto crash =
        findCrash(run(command, {.deadline = secondsFromNow(leadingNumber(fields[kPatience])), .ownGroup = false}));
    writeFile(verdict, crash && crash->isSameAs({fields[kPass], "", "", fields[kKey]}) ? "same" : "other");
  }
  if (readFile(verdict) != "same")
    return kExitNegative;
  writeFile(fields[kBest], candidate);
  return 0;
}

} // namespace memreel::guard
