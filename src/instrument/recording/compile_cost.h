// Keeps the backend's time for a traced body in step with its time for the plain one, in the huge functions that
// generators and test suites make. Ordinary functions are left alone.
#pragma once

#include "instrument/recording/plan.h"

namespace memreel::instrument {

/// The continuations of the calls in a long run of code outside any loop. Such a call runs once each time that its
/// function does, so it is not worth a test and a cold path: it always goes to the runtime when it returns.
llvm::DenseSet<llvm::BasicBlock *> arrivalsInStraightCode(const Plan &plan);

/// Call before emitting. A function with such code and no loop gets the backend's quick passes.
void chooseBackendEffort(const Plan &plan, bool hasStraightCode);

/// Call after emitting.
void spareTheBackend(const Plan &plan);

} // namespace memreel::instrument
