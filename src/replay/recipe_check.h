// A trace is untrusted, so every recipe is checked before it runs.
#pragma once

#include "format/recipe.h"

namespace memreel::replay {

/// Whether `recipe` stays within its registers, constants and code, and takes a tick in every loop.
bool isSafeToRun(const format::Recipe &recipe, const format::ModuleRecipes &module);

} // namespace memreel::replay
