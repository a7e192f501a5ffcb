// Puts the default `_TraceMemory` (log_writer/log_writer.c) into a module.
#pragma once

#include <llvm/IR/Module.h>

namespace memreel::instrument {

/// Adds a weak `_TraceMemory` that the linker keeps once, and returns the function that flushes its buffer.
/// Adds nothing and returns null for a target other than Linux on x86-64 or AArch64.
llvm::Function *supplyLogger(llvm::Module &module);

} // namespace memreel::instrument
