// Writes a plan down as a recipe.
#pragma once

#include "instrument/recording/plan.h"
#include "instrument/recording/source_table.h"

namespace memreel::instrument {

struct BuiltRecipe {
  format::Recipe recipe;
  /// What its linked constants are: constants, and stack variables, which stand for their distance from the frame.
  std::vector<llvm::Value *> linked;

  // For debug information. A register that is local to a block holds its value only until the next instruction.
  llvm::DenseMap<llvm::Value *, uint32_t> registers;
  llvm::DenseMap<llvm::BasicBlock *, uint32_t> starts;
  llvm::DenseMap<llvm::Instruction *, uint32_t> ends; // the recipe's instruction that follows those of each
};

BuiltRecipe buildRecipe(const Plan &plan, SourceTable &sources);

/// How many bytes of a predicted value go through the mirror.
uint32_t predictedBytes(llvm::Type *type, const llvm::DataLayout &layout);

} // namespace memreel::instrument
