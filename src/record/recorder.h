// Runs a command and records every instrumented process under it.
#pragma once

#include "record/options.h"

#include <functional>

namespace memreel::record {

struct Outcome {
  int exitStatus = 0; // the command's, as a shell reports it
  uint64_t traceBytes = 0;
  std::string tracePath; // the one that was asked for, unless that was lost during the recording
  /// Why the recording failed, with the next step; empty if it did not.
  std::string failure;
  bool foundNoInstrumentedCode = false; // which is a failure
};

/// `warn` gets one line at a time. Throws StartError, or Error if the recording cannot be set up.
Outcome record(const Options &options, const std::function<void(const std::string &)> &warn);

} // namespace memreel::record
