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
  bool isOutermost_;
};

/// For a forked child, in which the thread that held the lock does not exist.
void forgetProcessLock();

/// Maps the spare and one more. If that fails, the process must not run traced bodies.
bool mapFirstThreads();

/// The state that all the threads share which have none of their own. Code runs on it slowly, and nothing is logged.
Thread &spareThread();

/// The others follow through Thread::next.
Thread *firstThread();

// These need the lock.

uint32_t newThreadId();
/// A Thread with an open stream, for the calling thread or a handler on it. Null, and a gap, if there is no memory.
Thread *takeThread(uint32_t id, Thread *interrupted);
void releaseThread(Thread &thread);

/// Traced code may run after a thread's last destructor, so its streams are ended only once it is seen to be gone.
void expectExit(Thread &thread);
/// Call when a Carrier has moved to this Thread.
void watchIfExiting(Thread &thread);
/// In a forked child, once Thread::inUse is right again.
void relistThreads();

} // namespace memreel::runtime
