// NEON's loads and stores of several vectors at once: ld2, st4, ld1x3, ld3r, st2lane and their kin.
#pragma once

#include <llvm/IR/Function.h>

namespace memreel::instrument {

/// Replaces each by one plain access to the same bytes, and the shuffles that sort its elements.
void expandStructuredAccesses(llvm::Function &function);

} // namespace memreel::instrument
