// Finds a pointer's provenance: the variable or block that it was made from, and so is meant to point into.
#pragma once

#include "query/origin/backward_slicer.h"

namespace memreel::query {

struct Provenance {
  /// The address of a variable, or a result of untraced code such as malloc, and the step that gave it.
  uint64_t root = 0;
  std::optional<StepRef> rootStep;
};

/// For an input of a step that is an address. Stops once the stepper's effort has reached `effortLimit`.
Provenance findProvenance(BackwardSlicer &slicer, const StepRef &use, uint32_t input, uint64_t effortLimit);

} // namespace memreel::query
