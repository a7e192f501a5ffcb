#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

namespace llvm {
class MachineFunction;
}

namespace memreel::guard {

// Stands in for MachineSink on one AArch64 function. `runSink` is the real pass; both return whether code changed.
using SinkHook = bool (*)(llvm::MachineFunction &function, llvm::function_ref<bool()> runSink);

// Puts `hook` around MachineSink in every pipeline built from now on. Call it once. False if LLVM does not allow it.
bool hookMachineSink(SinkHook hook);

} // namespace memreel::guard
