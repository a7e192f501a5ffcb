// Keeps the backend from simplifying floating-point operations that the recipe replays one by one.
#pragma once

#include "instrument/recording/plan.h"

namespace memreel::instrument {

/// A backend takes it that rounding is to nearest and that nothing is flushed to zero. It drops `x * 1.0`, moves a
/// negation into a product, and picks the lesser of two numbers with an instruction that flushes it. In another mode
/// the result would then not be the recipe's. Call this after the recipe is built, which has no need of the fences.
void fenceFloats(const Plan &plan);

} // namespace memreel::instrument
