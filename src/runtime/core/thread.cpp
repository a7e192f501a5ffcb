#include "runtime/core/thread.h"

#include "runtime/core/epoch.h"
#include "runtime/core/process.h"
#include "runtime/core/stream.h"

#include <cerrno>
#include <pthread.h>

namespace memreel::runtime {
namespace {

struct Unstarted {
  uint64_t padding; // so that the head ends where the slot's alignment starts it
  abi::ThreadHead head;
  format::StreamSlot slot;
};
static_assert(offsetof(Unstarted, slot) - offsetof(Unstarted, head) == sizeof(abi::ThreadHead));
constinit Unstarted unstarted{};

constexpr size_t kHugePage = 2U << 20;

/// Threads are never unmapped: a finished one's memory serves the next.
std::atomic<Thread *> registry;
/// The pid of the process whose thread holds the lock, so that a forked child can take it over.
std::atomic<uint32_t> registryHolder;
pthread_key_t exitKey;
bool hasExitKey;

class RegistryLock {
public:
  RegistryLock() {
    const uint32_t pid = systemCall(SYS_getpid);
    while (registryHolder.exchange(pid, std::memory_order_acquire) == pid)
      systemCall(SYS_sched_yield);
  }
  RegistryLock(const RegistryLock &) = delete;
  RegistryLock &operator=(const RegistryLock &) = delete;
  ~RegistryLock() { registryHolder.store(0, std::memory_order_release); }

private:
  BlockedSignals blocked_;
};

Thread *mapThread() {
  const size_t bytes = Thread::kThreadOffset + abi::kMirrorOffset + format::kMirrorBytes;
  uint8_t *memory = mapPrivate(bytes + kHugePage);
  if (!memory)
    die("memreel: cannot reserve 70 MiB of address space for a thread; raise `ulimit -v` or start fewer threads\n");
  auto *thread = reinterpret_cast<Thread *>((reinterpret_cast<uintptr_t>(memory) + kHugePage - 1) & ~(kHugePage - 1));
  systemCall(SYS_madvise, thread, bytes, MADV_DONTDUMP);
  systemCall(SYS_madvise, thread, bytes, MADV_NOHUGEPAGE);
  systemCall(SYS_madvise, thread->state() - format::kGranule, format::kGranule, MADV_WIPEONFORK);
  thread->next = registry;
  registry = thread;
  return thread;
}

/// Traced code may run after the last destructor, so a stream lasts until its thread is really gone.
void reapExitedThreads() {
  for (Thread *thread = registry; thread; thread = thread->next) {
    if (!thread->inUse || !thread->exiting || systemCall(SYS_tgkill, process.pid, thread->systemId, 0) != -ESRCH)
      continue;
    for (Thread *part = thread; part; part = part->handler) {
      if (part->slot().stop.kind == format::StopKind::Unknown)
        part->slot().stop.kind = format::StopKind::Settled;
      finishStream(*part);
      part->inUse = false;
    }
  }
}

void beginLife(Thread &thread, uint32_t id) {
  thread.id = id;
  thread.systemId = systemCall(SYS_gettid);
  thread.exiting = false;
  thread.heldStripe = nullptr;
  thread.head().alive = 1;
  thread.head().top = abi::kForeign | abi::kLost;
  openStream(thread);
}

uint32_t newThreadId() { return process.session ? ++process.session->lastThread : 0; }

Thread &takeThread(uint32_t id, Thread *interrupted) {
  reapExitedThreads();
  Thread *thread = registry;
  while (thread && thread->inUse)
    thread = thread->next;
  if (!thread)
    thread = mapThread();
  thread->inUse = true;
  thread->interrupted = interrupted;
  thread->handler = nullptr;
  beginLife(*thread, id);
  return *thread;
}

void onThreadExit(void *first) {
  settleThread(currentThread());
  static_cast<Thread *>(first)->exiting = true;
}

void watchForExit() {
  if (hasExitKey)
    pthread_setspecific(exitKey, &runningThread());
}

/// Only the forking thread lives on in a child, with whatever streams its signal handlers have interrupted.
void adoptForkedThread(Thread *survivor) {
  renewProcess();
  for (Thread *thread = registry; thread; thread = thread->next) {
    disownStream(*thread);
    thread->inUse = false;
  }
  if (!survivor)
    return;
  survivor->handler = nullptr;
  const uint32_t id = newThreadId();
  for (Thread *thread = survivor; thread; thread = thread->interrupted) {
    thread->inUse = true;
    beginLife(*thread, id);
  }
}

__attribute__((constructor)) void watchForForks() { pthread_atfork(nullptr, nullptr, noticeFork); }

__attribute__((destructor(101))) void onProcessExit() {
  if (threadHasStarted())
    settleThread(currentThread());
}

} // namespace

bool threadHasStarted() { return __memreel_state_v1 != &unstarted.slot; }

Thread &startThread() {
  noticeFork();
  const BlockedSignals blocked;
  if (threadHasStarted())
    return runningThread();
  {
    const RegistryLock lock;
    if (!process.attached) {
      attachProcess();
      withVectorsSaved([] { hasExitKey = pthread_key_create(&exitKey, onThreadExit) == 0; });
    }
    __memreel_state_v1 = &takeThread(newThreadId(), nullptr).slot();
  }
  withVectorsSaved(watchForExit);
  return runningThread();
}

void noticeFork() {
  // A child may have its parent's pid, in another namespace.
  const bool wiped = threadHasStarted() && !headOf(__memreel_state_v1).alive;
  if (!process.attached || (!wiped && systemCall(SYS_getpid) == process.pid))
    return;
  const RegistryLock lock;
  if (wiped || systemCall(SYS_getpid) != process.pid)
    adoptForkedThread(threadHasStarted() ? &runningThread() : nullptr);
}

Thread &handlerOf(Thread &thread) {
  if (!thread.handler) {
    const RegistryLock lock;
    if (!thread.handler)
      thread.handler = &takeThread(thread.id, &thread);
  }
  return *thread.handler;
}

void pollAllThreads() {
  for (Thread *thread = registry; thread; thread = thread->next)
    __atomic_store_n(&thread->slot().pollAt, 0, __ATOMIC_SEQ_CST);
}

} // namespace memreel::runtime

constinit thread_local memreel::format::StreamSlot *__memreel_state_v1 = &memreel::runtime::unstarted.slot;
