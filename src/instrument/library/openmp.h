// The functions into which clang outlines OpenMP's parallel regions and tasks. The runtime calls them, so it is they
// that say when a thread starts and ends its part.
#pragma once

#include "instrument/recording/plan.h"

namespace memreel::instrument {

// Addresses for what the runtime orders with no object of the program's.
inline constexpr int64_t kOrderedSections = 1;
inline constexpr int64_t kTeamExchanges = 2; // reductions and copyprivate, which may go through a callback

/// Tells a region's fork and its start which region they are of.
int64_t regionKey(const llvm::Value *outlined);

/// Does nothing to any other function.
void noteOutlinedFunction(Plan &plan);

} // namespace memreel::instrument
