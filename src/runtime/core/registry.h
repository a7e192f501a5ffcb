// Every Thread that the process has mapped. None is ever unmapped: a finished one's memory serves the next.
#pragma once

#include "runtime/core/thread.h"

namespace memreel::runtime {

/// Guards the registry and whatever else changes rarely. Safe in signal handlers and forked children.
class ProcessLock {
public:
  ProcessLock();
  ProcessLock(const ProcessLock &) = delete;
  ProcessLock &operator=(const ProcessLock &) = delete;
  ~ProcessLock();

private:
  BlockedSignals blocked_;
};

/// The others follow through Thread::next.
Thread *firstThread();

// These need the lock.

uint32_t newThreadId();
/// A Thread with an open stream, for the calling thread or a handler on it.
Thread &takeThread(uint32_t id, Thread *interrupted);
void releaseThread(Thread &thread);

} // namespace memreel::runtime
