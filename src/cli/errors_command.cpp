// `errors`, on a trace or on a command that it records first.
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/reading.h"
#include "cli/recording.h"
#include "cli/source_options.h"
#include "errors/answer/answer.h"
#include "record/command.h"
#include "support/files.h"
#include "support/output_file.h"

#include <csignal>
#include <fcntl.h>
#include <fmt/core.h>

namespace memreel::cli {
namespace {

struct ErrorsOptions {
  ReadingOptions reading;
  names::SourceSearch sources;
  std::optional<errors::Kinds> kinds;
  std::vector<errors::Suppression> suppressions;
  std::optional<std::string> sarifPath;
  errors::TextOptions text;
};

void addErrorsOptions(Arguments &arguments, ErrorsOptions &options) {
  arguments.option("--kind", "K,...", "Look only for these: " + errors::listOfKinds(),
                   "some of " + errors::listOfKinds(), [&](const std::string &list) {
                     const std::optional<errors::Kinds> kinds = errors::parseKinds(list);
                     if (kinds)
                       options.kinds = options.kinds.value_or(*kinds).add(*kinds);
                     return kinds.has_value();
                   });
  arguments.option("--suppress", "FILE", "Hide the errors that a line KIND:PATTERN of FILE matches", "a FILE",
                   [&](const std::string &path) {
                     std::ranges::move(errors::readSuppressions(path), std::back_inserter(options.suppressions));
                     return true;
                   });
  arguments.text("--sarif", "FILE", "Also write the errors to FILE, for code scanning", options.sarifPath);
  arguments.flag("--possible", options.text.showsPossible, "Show in full the errors that are not certain");
  arguments.number("--limit", "Show N errors in full, and a line for each other (default: 20)", 0, UINT64_MAX,
                   [&](uint64_t limit) { options.text.limit = limit; });
  addSourceOptions(arguments, options.sources);
}

class Check {
public:
  /// Opens the SARIF file at once, so that a bad path wastes no work.
  Check(const Arguments &arguments, const ErrorsOptions &options, const std::string &tracePath) : options_(options) {
    if (!options.sarifPath)
      return;
    const auto isSarif = [&](const std::string &path) {
      return path == *options.sarifPath || support::isSameFile(path, *options.sarifPath);
    };
    if (isSarif(tracePath) || std::ranges::any_of(options.suppressions, isSarif, &errors::Suppression::file))
      throw arguments.usageError(fmt::format("--sarif would overwrite {}", *options.sarifPath));
    sarif_.emplace(*options.sarifPath, support::OutputFile::Readers::Usual);
  }

  /// Returns whether there are errors.
  bool run(const std::string &path) {
    std::signal(SIGPIPE, SIG_IGN); // see openTrace, which would also warn of the gaps that the answer lists
    names_.emplace(trace_.emplace(path), sourcesNear(path, options_.sources));
    Progress progress("ticks checked");
    verdict_ = errors::findErrors(*names_,
                                  {.kinds = options_.kinds.value_or(errors::Kinds::all()),
                                   .jobs = options_.reading.jobs,
                                   .advance = [&](uint64_t ticks) { progress.advance(ticks); }},
                                  options_.suppressions);
    return !verdict_.errors.empty();
  }

  /// `tracePath` is where the trace is by now, or empty if it is gone.
  void answer(const std::string &tracePath) {
    const errors::Answer answer{*names_, verdict_, options_.suppressions, tracePath};
    if (sarif_) {
      sarif_->write(errors::sarifOf(answer));
      sarif_->finish();
    }
    print(options_.reading.json ? errors::jsonOf(answer) : errors::textOf(answer, options_.text));
  }

private:
  const ErrorsOptions &options_;
  std::optional<support::OutputFile> sarif_;
  std::optional<Trace> trace_;
  std::optional<names::Names> names_;
  errors::Verdict verdict_;
};

/// While it lives, what a command writes to standard output goes to standard error.
class DivertedOutput {
public:
  DivertedOutput() { dup2(STDERR_FILENO, STDOUT_FILENO); }
  DivertedOutput(const DivertedOutput &) = delete;
  DivertedOutput &operator=(const DivertedOutput &) = delete;
  ~DivertedOutput() { dup2(saved_.number(), STDOUT_FILENO); }

private:
  support::Descriptor saved_{fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)};
};

record::Outcome recordQuietly(const record::Options &options, bool answersInJson) {
  std::optional<DivertedOutput> diverted;
  if (answersInJson)
    diverted.emplace();
  return record::record(options, [](const std::string &message) { say(message); });
}

int checkCommand(Arguments &arguments) {
  ErrorsOptions options;
  record::Options recording;
  arguments.flag("--json", options.reading.json, "Answer in JSON; the command's output goes to standard error");
  arguments.number("-j,--jobs", "Replay on N threads (default: one for each core)", 1, UINT16_MAX,
                   [&](uint64_t jobs) { options.reading.jobs = jobs; });
  addErrorsOptions(arguments, options);
  addRecordingOptions(arguments, recording);
  recording.command = arguments.parseUpToCommand();
  checkRecordingOptions(arguments, recording);

  // The run goes to another name first, so that a clean one leaves an earlier trace alone.
  const std::string keptPath = recording.output;
  const support::Path target = std::filesystem::weakly_canonical(keptPath);
  if (exists(target) && !is_regular_file(target))
    throw arguments.usageError(fmt::format("the trace cannot be kept in {}, which is no ordinary file", keptPath));
  Check check(arguments, options, keptPath);
  recording.output = fmt::format("{}.{}.tmp", target.native(), getpid());
  const auto keep = [&] {
    std::filesystem::rename(recording.output, target);
    say(fmt::format("kept the trace as {}", keptPath));
  };

  int status = 0;
  bool hasErrors = false;
  try {
    const record::Outcome outcome = recordQuietly(recording, options.reading.json);
    if (!outcome.failure.empty())
      throw Error(outcome.failure);
    status = outcome.exitStatus;
    recording.output = outcome.tracePath;
    hasErrors = check.run(recording.output);
  } catch (const record::StartError &error) {
    say(error.what());
    return error.status();
  } catch (const std::exception &) {
    if (support::isFile(recording.output))
      keep();
    throw;
  }
  const bool keeps = hasErrors || status != 0;
  if (keeps)
    keep();
  else
    std::filesystem::remove(recording.output);
  check.answer(keeps ? keptPath : "");
  if (status != 0 && !suggestCrash(keptPath))
    say(fmt::format("the command ended with status {}", status));
  return hasErrors ? kNegativeAnswer : status;
}

int runErrors(Arguments &arguments) {
  arguments.example(
      "memreel errors trace.reel --kind race,lock_order\n"
      "  memreel errors --sarif errors.sarif -- make test   (records first, with the options of `record`)");
  if (std::ranges::find(arguments.words(), "--") != arguments.words().end())
    return checkCommand(arguments);
  ErrorsOptions options;
  addReadingOptions(arguments, options.reading);
  addErrorsOptions(arguments, options);
  arguments.parse();
  Check check(arguments, options, options.reading.path);
  const bool hasErrors = check.run(options.reading.path);
  check.answer(options.reading.path);
  return hasErrors ? kNegativeAnswer : 0;
}

const Registration kCommand({"errors", Group::Debugging, 0, "Find memory errors, data races and lock-order cycles",
                             runErrors});

} // namespace
} // namespace memreel::cli
