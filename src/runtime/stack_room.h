// Traced frames are larger than plain ones, so a recorded program gets larger stacks.
#pragma once

#include "runtime/core/thread.h"

namespace memreel::runtime {

/// What a thread gets that asks for a stack of `bytes`.
size_t recordedStackBytes(size_t bytes);

/// Lets the main thread's stack grow past RLIMIT_STACK. The limit stays as it is, so no child inherits a larger one.
void extendMainStack();

/// All that it may now grow to. Empty if it was not extended.
StackRange extendedMainStack();

} // namespace memreel::runtime
