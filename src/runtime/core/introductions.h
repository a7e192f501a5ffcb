// How a reader comes to know which function a caller's token stands for.
#pragma once

#include "runtime/core/thread.h"

namespace memreel::runtime {

/// Whether a call that announced `token`, which is not the one that `function` tests for, led straight to it all the
/// same. That is so for its own address, and for a PLT stub that is bound to it. The trace then defines the token.
bool isOtherTokenOf(Thread &thread, abi::FunctionSlot &function, uint64_t token);

} // namespace memreel::runtime
