// Adds to a function the code that its plan calls for.
#pragma once

#include "instrument/recording/plan.h"
#include "instrument/recording/runtime_interface.h"

namespace memreel::instrument {

/// `module` is the abi::ModuleSlot, and `linked` what BuiltRecipe::linked lists.
void emitRecording(const Plan &plan, const RuntimeInterface &runtime, llvm::GlobalVariable &module,
                   llvm::ArrayRef<llvm::Value *> linked);

} // namespace memreel::instrument
