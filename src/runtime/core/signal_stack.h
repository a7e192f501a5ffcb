// A stack on which to note that a thread's own has overflowed. It gives way to any that the program sets.
#pragma once

#include "runtime/core/thread.h"

#include <csignal>

namespace memreel::runtime {

/// For the calling thread, unless it has an alternate stack.
void offerSignalStack(Thread &thread);

bool isOfferedSignalStack(Thread &thread, const stack_t &stack);

} // namespace memreel::runtime
