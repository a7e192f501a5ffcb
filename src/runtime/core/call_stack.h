// Logs the chain of Frames, for a reader that does not know how the thread got where it is.
#pragma once

#include "runtime/core/thread.h"

namespace memreel::runtime {

/// Tells an epoch from every other of the process, so that a Frame can say which has listed it. Never zero.
uint32_t newEpochSerial();

/// Lists `innermost`, if given, then `frame` and its callers, as far as this epoch has not listed them.
void logCallStack(Thread &thread, const format::StackFrame *innermost, abi::Frame *frame);

} // namespace memreel::runtime
