// A division can stop the program, so a reader must be able to replay up to it.
#pragma once

#include "instrument/recording/plan.h"

namespace memreel::instrument {

/// An integer division, unless by a constant.
bool mayTrapInDividing(const llvm::Instruction &instruction);
/// Keeps the backend from dividing before the segment's ticks are published. Call this once the recipe is built.
void fenceDivisions(const Plan &plan);

} // namespace memreel::instrument
