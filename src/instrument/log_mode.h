// Log mode: a call to `_TraceMemory(address, value, isLoad)` after every access.
#pragma once

#include <llvm/IR/Module.h>

namespace memreel::instrument {

inline constexpr llvm::StringLiteral kLogHookName = "_TraceMemory";

/// The definition of `_TraceMemory` in `module`, if it has one.
llvm::Function *programsLogHook(llvm::Module &module);

/// Adds the calls to the `chosen` functions, and supplies `_TraceMemory` unless `module` defines it. The functions
/// keep their control flow, and what is added for the log alone is marked `!nosanitize`, so recording can follow.
void logModule(llvm::Module &module, llvm::ArrayRef<llvm::Function *> chosen);

} // namespace memreel::instrument
