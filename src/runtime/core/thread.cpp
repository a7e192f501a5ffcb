#include "runtime/core/thread.h"

#include "runtime/core/atomic_lock.h"
#include "runtime/core/epoch.h"
#include "runtime/core/fork.h"
#include "runtime/core/handlers.h"
#include "runtime/core/ordering.h"
#include "runtime/core/registry.h"
#include "runtime/core/signal_stack.h"
#include "runtime/core/stream.h"

#include <pthread.h>
#include <utility>

namespace memreel::runtime {
namespace {

struct Unstarted {
  uint8_t padding[alignof(format::StreamSlot) -
                  sizeof(abi::ThreadHead) %
                      alignof(format::StreamSlot)]; // so that the head ends where the slot's alignment starts it
  abi::ThreadHead head;
  format::StreamSlot slot;
};
static_assert(offsetof(Unstarted, slot) - offsetof(Unstarted, head) == sizeof(abi::ThreadHead));
constinit Unstarted unstarted{};

/// A fiber may go on in a thread that has not started. As an initialiser, this would put all of the state in the file,
/// and the optimiser makes it one unless it is volatile.
__attribute__((constructor(101))) void markUnstarted() {
  static_cast<volatile uint64_t &>(unstarted.head.top) = abi::kForeign | abi::kLost;
}

pthread_key_t exitKey;
bool hasExitKey;

void settleWithHandlers(Thread &thread) {
  const BlockedSignals blocked;
  for (Thread *part = &thread; part; part = part->handler)
    settleThread(*part);
}

void onThreadExit(void * /*unused*/) {
  noticeFork();
  Thread &thread = runningThread();
  if (thread.isSpare)
    return;
  leaveHandlersOutside(thread, ~0ULL);
  // It was cancelled in the middle of a segment.
  if (!thread.mayBeBetweenSegments())
    interruptStream(thread);
  resetFrames(thread);
  if (thread.inEpoch) {
    // No stamp here tells a reader that the thread's last writes came before every later run.
    const BlockedSignals blocked;
    acquireAll(thread);
  }
  settleWithHandlers(thread);
  {
    const ProcessLock lock;
    expectExit(thread);
  }
  // The program's own destructors may come after this one, so ask to be called in the next round too.
  pthread_setspecific(exitKey, &exitKey);
}

__attribute__((destructor(101))) void onProcessExit() {
  noticeFork();
  if (threadHasStarted() && !runningThread().isSpare)
    settleWithHandlers(runningThread());
}

/// Null if the thread cannot be recorded. Once the recorder wants no more, a state of its own is still faster than the
/// spare.
Thread *takeOwnThread() {
  const ProcessLock lock;
  if (!hasExitKey)
    withVectorsSaved([] { hasExitKey = pthread_key_create(&exitKey, onThreadExit) == 0; });
  Thread *thread = takeThread(newThreadId(), nullptr);
  if (thread && !thread->sharedSlot && recorderListens())
    releaseThread(*std::exchange(thread, nullptr));
  return thread;
}

} // namespace

size_t Thread::ringBytes() { return format::slotAreaBytes(process.settings.buffersPerSlot) - format::kGranule; }

bool threadHasStarted() { return __memreel_state_v2 != &unstarted.slot; }

Thread &startThread() {
  const bool recorded = hasSession();
  const BlockedSignals blocked;
  noticeFork();
  if (threadHasStarted()) {
    reviveStream(runningThread());
    return runningThread();
  }
  Thread *thread = takeOwnThread();
  if (!thread && !recorded)
    die("memreel: code that has no plain body needs 70 MiB of address space for each thread; raise `ulimit -v`\n");
  __memreel_state_v2 = &(thread ? *thread : spareThread()).slot();
  if (thread && recorded)
    offerSignalStack(*thread);
  if (thread && hasExitKey)
    withVectorsSaved([] { pthread_setspecific(exitKey, &exitKey); });
  return runningThread();
}

Thread &startThreadLate() {
  const bool isNew = !threadHasStarted();
  Thread &thread = startThread();
  if (isNew && !thread.isSpare) {
    const ProcessLock lock;
    expectExit(thread);
  }
  return thread;
}

void interruptStream(Thread &thread) {
  if (thread.isSpare)
    return;
  releaseStripe(thread);
  finishStream(thread);
  thread.head().alive = 0;
}

void derail(Thread &thread) {
  if (thread.sharedSlot) {
    thread.slot().stop.kind = format::StopKind::Derailed;
    finishStream(thread);
  }
}

void reviveStream(Thread &thread) {
  const ProcessLock lock;
  if (thread.head().alive)
    return;
  thread.head().alive = 1;
  const uint64_t announced = thread.slot().announced;
  openStream(thread, thread.slot().progress);
  thread.slot().announced = announced;
}

void pollAllThreads() {
  for (Thread *thread = firstThread(); thread; thread = thread->next)
    __atomic_store_n(&thread->slot().pollAt, 0, __ATOMIC_SEQ_CST);
}

} // namespace memreel::runtime

constinit thread_local memreel::format::StreamSlot *__memreel_state_v2 = &memreel::runtime::unstarted.slot;
