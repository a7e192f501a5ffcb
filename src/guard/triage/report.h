#pragma once

#include "guard/triage/experiments.h"

namespace memreel::guard {

struct Triage {
  Words command; // As the user gave it.
  Capture capture;
  size_t capturedInstructions = 0;
  std::string reducedIr;
  std::string whyIncomplete; // Empty if reduction ran to its end.
  Findings findings;

  // Such as "llc 22.1.0 crashes in 'Machine code sinking' on function 'f' with SIGSEGV".
  std::string headline() const;
  Words workingWorkarounds() const;
  // What to say if that list is empty.
  std::string_view noWorkaround() const;
};

// Markdown for a bug tracker.
std::string writeReport(const Triage &triage);

} // namespace memreel::guard
