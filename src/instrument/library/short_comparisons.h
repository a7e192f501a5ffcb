#pragma once

#include <llvm/IR/Function.h>

namespace memreel::instrument {

/// Turns each test of a few bytes for equality into two loads, as the backend would. They are far cheaper to record
/// than a call, and still count as the library's.
void expandShortComparisons(llvm::Function &function);

} // namespace memreel::instrument
