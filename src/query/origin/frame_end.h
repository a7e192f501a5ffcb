// Finds where a function whose variable is still in use had returned.
#pragma once

#include "query/origin/reverse_stepper.h"
#include "scan/instant.h"

namespace memreel::query {

struct FrameEnd {
  Position position;
  /// Of the return. If an exception or a longjmp left the function, of the code that went on.
  const SourceLocation *location = nullptr;
};

/// The end of the call in which `step` ran, if that came before an instant.
std::optional<FrameEnd> findFrameEnd(const Trace &trace, const StepRef &step, scan::Instant before);

} // namespace memreel::query
