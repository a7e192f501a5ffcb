// The lock that makes an atomic operation and its place in the order one step. There is one for each stripe of
// addresses.
//
// A signal that comes while a thread holds it is put off until the operation is done, so that a handler which waits, as
// for a garbage collector, stalls no other thread. A fault cannot be put off, so the lock is then marked as parked.
// A thread that has waited 50 ms for a parked lock, or two seconds for any other, takes it. The holder reports a gap.
#pragma once

#include "runtime/core/thread.h"

#include <csignal>
#include <ucontext.h>

namespace memreel::runtime {

/// Lets go of the lock, if the thread holds one.
void releaseStripe(Thread &thread);

/// For a signal handler. Returns true if the signal will come again once the interrupted thread has let go of its lock.
bool postponeSignal(Thread &interrupted, siginfo_t &info, ucontext_t &context);

/// Call before and after a handler runs.
void parkStripe(Thread &interrupted);
void unparkStripe(Thread &interrupted);

} // namespace memreel::runtime
