// What the commands that record share.
#pragma once

#include "cli/arguments.h"
#include "record/recorder.h"

namespace memreel::cli {

/// Lower ones belong to the recorded command.
inline constexpr int kRecordingFailed = 125;

void addRecordingOptions(Arguments &arguments, record::Options &options);
/// Throws Error for options that do not go together.
void checkRecordingOptions(const Arguments &arguments, const record::Options &options);

/// If a thread in the trace crashed, says which command explains that, and returns true.
bool suggestCrash(const std::string &tracePath);

/// Records, and says where the trace went. Returns the status to exit with. `explain` may reword the outcome first.
int recordCommand(const record::Options &options, const std::function<void(record::Outcome &)> &explain = nullptr);

} // namespace memreel::cli
