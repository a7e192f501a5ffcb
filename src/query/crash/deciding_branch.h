// Finds the branch that sent a thread to a fatal call, such as that of a failed assertion, an abort or a throw.
//
// This is dynamic control dependence: going backwards through the functions on the stack, the first branch from which
// the thread could still have avoided the call. So the search passes through a helper like `die`, which always aborts,
// to the `if` that called it.
#pragma once

#include "query/origin/backward_slicer.h"

namespace memreel::query {

struct Decision {
  /// The latest first. There are several for a condition such as `a || b`, and none if the call was unconditional.
  std::vector<StepRef> branches;
  /// The call that threw, if an exception's handler or cleanup made the fatal call.
  std::optional<StepRef> thrower;
};

/// With `isAssertion`, the last branch before the call counts even if the function has no other way out.
Decision findDecision(BackwardSlicer &slicer, const StepRef &fatalCall, bool isAssertion);

/// A node of the kind Branch, whose inputs are the values that the branches tested. There must be a branch.
SliceNode sliceOfDecision(BackwardSlicer &slicer, const Decision &decision);

} // namespace memreel::query
