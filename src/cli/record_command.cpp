#include "cli/commands.h"
#include "cli/console.h"
#include "format/limits.h"
#include "output/text.h"
#include "query/numbers.h"
#include "record/command.h"
#include "record/recorder.h"

#include <fmt/core.h>
#include <unistd.h>

namespace memreel::cli {
namespace {

/// Lower ones belong to the command.
constexpr int kRecordingFailed = 125;
constexpr uint64_t kLeastTraceBytes = 4U << 10;

record::Options parse(Arguments &arguments) {
  record::Options options;
  std::optional<std::string> output;
  auto addSize = [&](const std::string &name, uint64_t &bytes, const std::string &help) {
    arguments.option(name, "SIZE", help, "a size of 4K or more, such as 100M", [&bytes](const std::string &text) {
      bytes = query::parseSize(text).value_or(0);
      return bytes >= kLeastTraceBytes;
    });
  };
  arguments.text("-o,--output", "FILE", "Where to write the trace (default: trace.reel)", output);
  addSize("--last", options.lastBytes, "Keep only about SIZE of the end of the run");
  addSize("--max-size", options.maxBytes, "Stop recording before the trace passes SIZE");
  arguments.flag("--paused", options.paused, "Record no accesses until the program starts the recording");
  arguments.number("--epoch-ticks", "End an epoch about every N accesses, calls and returns", 1,
                   format::kMaxEpochTicks / 2, [&](uint64_t ticks) { options.epochTicks = ticks; });
  arguments.example("memreel record -o test.reel --last 100M -- make test");
  options.command = arguments.parseUpToCommand();
  options.output = output.value_or(options.output);
  if (options.lastBytes != 0 && options.maxBytes != 0)
    throw arguments.usageError("--last keeps the end of a run and --max-size its start, so give only one of them");
  if (options.output == "-")
    throw arguments.usageError("standard output is left to the command, so give -o the path of a file");
  return options;
}

int runRecord(Arguments &arguments) {
  try {
    record::Options options = parse(arguments);
    record::Outcome outcome = record::record(options, [](const std::string &message) { say(message); });
    if (!outcome.failure.empty())
      throw Error(outcome.failure);
    if (isatty(STDERR_FILENO) != 0)
      say(fmt::format("wrote {}; see `{}`", output::byteSize(outcome.traceBytes),
                      output::commandLine({"memreel", "info", options.output})));
    return outcome.exitStatus;
  } catch (const record::StartError &error) {
    say(error.what());
    return error.status();
  } catch (const std::exception &error) {
    say(error.what());
    return kRecordingFailed;
  }
}

const Registration kCommand({"record", Group::Recording, 1,
                             "Run a command and record every instrumented process under it", runRecord});

} // namespace
} // namespace memreel::cli
