// Attributes a trace's log to the code that caused it.
#pragma once

#include "memreel/trace.h"

namespace memreel::scan {

struct LogSource {
  /// Such as "load", "result of a call" or "no rule for llvm.sin.f64".
  std::string cause;
  const SourceLocation *location = nullptr;
  uint64_t runs = 0;
  uint64_t events = 0;
  uint64_t bytes = 0; // before compression
};

struct LogProfile {
  /// Those that logged anything, with the most bytes first. What no site causes, such as checkpoints, has no location.
  std::vector<LogSource> sources;
  std::vector<std::string> failures; // a sentence for each epoch that counts only up to where it fails
};

LogProfile profileLog(const Trace &trace, unsigned jobs);

} // namespace memreel::scan
