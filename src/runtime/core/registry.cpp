#include "runtime/core/registry.h"

#include "runtime/core/ordering.h"
#include "runtime/core/stream.h"

#include <cerrno>

namespace memreel::runtime {
namespace {

constexpr size_t kHugePage = 2U << 20;

std::atomic<Thread *> registry;
/// The pid of the process whose thread holds the lock, so that a forked child can take it over.
std::atomic<uint32_t> lockHolder;

Thread *mapThread() {
  const size_t bytes = Thread::kThreadOffset + abi::kMirrorOffset + format::kMirrorBytes;
  uint8_t *memory = mapPrivate(bytes + kHugePage);
  if (!memory)
    die("memreel: cannot reserve 70 MiB of address space for a thread; raise `ulimit -v` or start fewer threads\n");
  auto *thread = reinterpret_cast<Thread *>((reinterpret_cast<uintptr_t>(memory) + kHugePage - 1) & ~(kHugePage - 1));
  systemCall(SYS_madvise, thread, bytes, MADV_DONTDUMP);
  systemCall(SYS_madvise, thread, bytes, MADV_NOHUGEPAGE);
  systemCall(SYS_madvise, thread->state() - 2 * format::kGranule, format::kGranule, MADV_WIPEONFORK);
  thread->next = registry;
  registry = thread;
  return thread;
}

/// Traced code may run after the last destructor, so a stream lasts until its thread is really gone.
void reapExitedThreads() {
  for (Thread *thread = registry; thread; thread = thread->next) {
    if (!thread->inUse || !thread->carrier.mayBeGone ||
        systemCall(SYS_tgkill, process.pid, thread->systemId, 0) != -ESRCH)
      continue;
    for (Thread *part = thread; part; part = part->handler) {
      if (part->slot().stop.kind == format::StopKind::Unknown && part->mayBeBetweenSegments())
        part->slot().stop.kind = format::StopKind::Settled;
      releaseThread(*part);
    }
  }
}

} // namespace

ProcessLock::ProcessLock() {
  const uint32_t pid = systemCall(SYS_getpid);
  while (lockHolder.exchange(pid, std::memory_order_acquire) == pid)
    systemCall(SYS_sched_yield);
}

ProcessLock::~ProcessLock() { lockHolder.store(0, std::memory_order_release); }

Thread *firstThread() { return registry; }

uint32_t newThreadId() { return process.session ? ++process.session->lastThread : 0; }

Thread &takeThread(uint32_t id, Thread *interrupted) {
  reapExitedThreads();
  Thread *thread = registry;
  while (thread && thread->inUse)
    thread = thread->next;
  if (!thread)
    thread = mapThread();
  thread->inUse = true;
  thread->id = id;
  thread->systemId = systemCall(SYS_gettid);
  thread->carrier.mayBeGone = false;
  thread->interrupted = interrupted;
  thread->handler = nullptr;
  thread->handledFault.signal = 0;
  thread->insideAllocator = false;
  thread->head().alive = 1;
  resetFrames(*thread);
  openStream(*thread, 0);
  return *thread;
}

void releaseThread(Thread &thread) {
  releaseStripe(thread);
  finishStream(thread);
  leaveAllFrames(thread);
  thread.inUse = false;
  ++thread.releases;
}

} // namespace memreel::runtime
