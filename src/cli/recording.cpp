#include "cli/recording.h"

#include "cli/console.h"
#include "format/limits.h"
#include "output/origins.h"
#include "output/text.h"
#include "record/command.h"
#include "support/files.h"
#include "support/numbers.h"

#include <algorithm>
#include <csignal>
#include <fmt/core.h>
#include <unistd.h>

namespace memreel::cli {
namespace {

constexpr uint64_t kLeastTraceBytes = 4U << 10;
constexpr std::array kCrashSignals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};

} // namespace

void addRecordingOptions(Arguments &arguments, record::Options &options) {
  auto addSize = [&](const std::string &name, uint64_t &bytes, const std::string &help) {
    arguments.option(name, "SIZE", help, "a size of 4K or more, such as 100M", [&bytes](const std::string &text) {
      bytes = support::parseSize(text).value_or(0);
      return bytes >= kLeastTraceBytes;
    });
  };
  arguments.option("-o,--output", "FILE", "Where to write the trace (default: trace.reel)", "a FILE",
                   [&options](const std::string &path) {
                     options.output = path;
                     return !path.empty();
                   });
  addSize("--last", options.lastBytes, "Keep only about SIZE of the end of the run");
  addSize("--max-size", options.maxBytes, "Stop recording before the trace passes SIZE");
  arguments.flag("--paused", options.paused, "Record no accesses until the program starts the recording");
  arguments.number("--epoch-ticks", "End an epoch about every N accesses, calls and returns", 1,
                   format::kMaxEpochTicks / 2, [&options](uint64_t ticks) { options.epochTicks = ticks; });
}

void checkRecordingOptions(const Arguments &arguments, const record::Options &options) {
  if (options.lastBytes != 0 && options.maxBytes != 0)
    throw arguments.usageError("--last keeps the end of a run and --max-size its start, so give only one of them");
  if (options.output == "-")
    throw arguments.usageError("standard output is left to the command, so give -o the path of a file");
}

bool suggestCrash(const std::string &tracePath) {
  if (!support::isFile(tracePath))
    return false;
  try {
    const Trace trace(tracePath);
    const auto crashed = std::ranges::find_if(trace.streams(), [](const Stream &stream) {
      return std::ranges::count(kCrashSignals, static_cast<int>(stream.signal)) != 0;
    });
    if (crashed == trace.streams().end())
      return false;
    say(fmt::format("process {} crashed with {}; `{}` explains it", crashed->pid, output::signalName(crashed->signal),
                    output::commandLine({"memreel", "crash", tracePath})));
    return true;
  } catch (const Error &) {
    return false; // whichever command next opens the trace says what is wrong with it
  }
}

int recordCommand(const record::Options &options, const std::function<void(record::Outcome &)> &explain) {
  try {
    record::Outcome outcome = record::record(options, [](const std::string &message) { say(message); });
    if (explain)
      explain(outcome);
    if (!outcome.failure.empty())
      throw Error(outcome.failure);
    const bool hasCrashed = outcome.exitStatus != 0 && suggestCrash(outcome.tracePath);
    if (!hasCrashed && outcome.traceBytes != 0 && isatty(STDERR_FILENO) != 0)
      say(fmt::format("wrote {}; see `{}`", output::byteSize(outcome.traceBytes),
                      output::commandLine({"memreel", "info", outcome.tracePath})));
    return outcome.exitStatus;
  } catch (const record::StartError &error) {
    say(error.what());
    return error.status();
  } catch (const std::exception &error) {
    say(error.what());
    return kRecordingFailed;
  }
}

} // namespace memreel::cli
