// Finds what the error checker needs to know about an instruction, beyond the operations of its recipe.
#pragma once

#include "instrument/recording/plan.h"

namespace memreel::instrument {

/// The hints that come just before `instruction`. Their operands have to be in the slice.
llvm::SmallVector<PlannedHint, 2> hintsBefore(const Plan &plan, llvm::Instruction &instruction);

/// The same for the arguments of a call that recipes do not list. It gives only those that cost the recording nothing,
/// so call it once the rest of the slice is known.
llvm::SmallVector<PlannedHint, 2> hintsForArguments(const Plan &plan, llvm::Instruction &instruction);

/// The size of the variable at a linked constant: zero if another module knows it, and none if it has no bounds to
/// keep.
std::optional<uint64_t> boundsOfGlobal(const llvm::Value &constant, const llvm::DataLayout &layout);

} // namespace memreel::instrument
