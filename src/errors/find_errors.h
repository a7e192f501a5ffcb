// Runs the checkers over a trace, and turns what they find into one list that is ready to show.
#pragma once

#include "errors/suppressions.h"
#include "names/names.h"

namespace memreel::errors {

struct Verdict {
  /// Those in the program's own code come first, and leaks last.
  std::vector<Finding> errors;
  std::vector<Finding> possible;
  uint64_t suppressed = 0;
  std::vector<uint64_t> suppressedByRule; // one for each rule that was given
  std::vector<std::string> gaps;          // what could not be judged, those of the trace included
};

/// Throws Error for a trace that is too old to hold what the checkers need.
Verdict findErrors(const names::Names &names, const CheckOptions &options,
                   std::span<const Suppression> suppressions = {});

} // namespace memreel::errors
