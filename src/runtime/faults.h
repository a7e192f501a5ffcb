// Reads what the kernel tells a signal handler about the code that it interrupted.
#pragma once

#include "runtime/core/thread.h"

#include <csignal>
#include <ucontext.h>

namespace memreel::runtime {

uint64_t instructionOf(const ucontext_t &context);
uint64_t stackPointerOf(const ucontext_t &context);

/// Whether the interrupted instruction caused the signal.
bool isSynchronous(const siginfo_t &info);

/// How `thread` has stopped, if this signal is the end of it.
format::Stop describeStop(Thread &thread, const siginfo_t &info, const ucontext_t &context);

} // namespace memreel::runtime
