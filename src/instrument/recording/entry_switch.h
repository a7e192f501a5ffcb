// The machine code that picks a function's body, and the flag that it tests.
#pragma once

#include "instrument/recording/runtime_interface.h"

namespace memreel::instrument {

/// One byte for each executable or shared library, which the runtime sets if the process is recorded. It is zero until
/// constructors run, so ifunc resolvers, which run before thread-local variables work, get the plain bodies.
llvm::Constant &defineRecordingFlag(llvm::Module &module, const RuntimeInterface &runtime);

/// Makes `plain` start with a jump to `traced` if the flag is set. That comes before the compiler's prologue and leaves
/// the arguments alone, so it suits any signature and calling convention.
void addEntrySwitch(llvm::Function &plain, llvm::Function &traced, llvm::Constant &isRecorded);

} // namespace memreel::instrument
