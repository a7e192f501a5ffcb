#include "cli/commands.h"
#include "cli/console.h"
#include "cli/recording.h"

namespace memreel::cli {
namespace {

int runRecord(Arguments &arguments) {
  record::Options options;
  try {
    addRecordingOptions(arguments, options);
    arguments.example("memreel record -o test.reel --last 100M -- make test");
    options.command = arguments.parseUpToCommand();
    checkRecordingOptions(arguments, options);
  } catch (const Error &error) {
    say(error.what());
    return kRecordingFailed;
  }
  return recordCommand(options);
}

const Registration kCommand({"record", Group::Recording, 1,
                             "Run a command and record every instrumented process under it", runRecord});

} // namespace
} // namespace memreel::cli
