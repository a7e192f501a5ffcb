// A recipe must equal the machine code, in buggy programs too, so nothing may be left to the backend's choice.
#pragma once

#include <llvm/IR/Function.h>

namespace memreel::instrument {

/// Gives every operation one defined result: no undef, no poison, no shift or conversion out of range, no optional
/// fusing, and no running past an `unreachable`. A correct program computes what it did before.
void pinDown(llvm::Function &function);

} // namespace memreel::instrument
