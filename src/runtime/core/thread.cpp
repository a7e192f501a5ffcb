#include "runtime/core/thread.h"

#include "runtime/core/epoch.h"
#include "runtime/core/fork.h"
#include "runtime/core/handlers.h"
#include "runtime/core/ordering.h"
#include "runtime/core/registry.h"
#include "runtime/core/signal_stack.h"
#include "runtime/core/stream.h"

#include <pthread.h>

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

/// A fiber may go on in a thread that has not started. As an initialiser, this would put all of the state in the file.
__attribute__((constructor(101))) void markUnstarted() { unstarted.head.top = abi::kForeign | abi::kLost; }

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
  thread.systemId = systemCall(SYS_gettid);
  thread.carrier.mayBeGone = true;
}

__attribute__((destructor(101))) void onProcessExit() {
  noticeFork();
  if (threadHasStarted())
    settleWithHandlers(runningThread());
}

} // namespace

bool threadHasStarted() { return __memreel_state_v2 != &unstarted.slot; }

Thread &startThread() {
  const BlockedSignals blocked;
  const bool recorded = hasSession();
  noticeFork();
  if (threadHasStarted()) {
    reviveStream(runningThread());
    return runningThread();
  }
  {
    const ProcessLock lock;
    if (!hasExitKey)
      withVectorsSaved([] { hasExitKey = pthread_key_create(&exitKey, onThreadExit) == 0; });
    __memreel_state_v2 = &takeThread(newThreadId(), nullptr).slot();
  }
  if (recorded)
    offerSignalStack(runningThread());
  if (hasExitKey)
    withVectorsSaved([] { pthread_setspecific(exitKey, &exitKey); });
  return runningThread();
}

void interruptStream(Thread &thread) {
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
