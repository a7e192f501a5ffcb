// A trace is untrusted, so every recipe is checked before it runs.
#pragma once

#include "format/recipe.h"

namespace memreel::replay {

/// How many registers an instruction sets, from its `result` on.
uint32_t wordsWritten(const format::Instruction &instruction);
/// How many words it reads at one of its operands. Zero if it has no use for that one.
uint32_t wordsRead(const format::Instruction &instruction, unsigned operand);

/// Whether `recipe` stays within its registers, constants and code, and takes a tick in every loop.
bool isSafeToRun(const format::Recipe &recipe, const format::ModuleRecipes &module);

} // namespace memreel::replay
