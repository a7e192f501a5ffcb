#include "runtime/core/registry.h"

#include "runtime/core/atomic_lock.h"
#include "runtime/core/process.h"
#include "runtime/core/stream.h"

#include <algorithm>
#include <cerrno>
#include <utility>

namespace memreel::runtime {
namespace {

constexpr size_t kHugePage = 2U << 20;
constexpr long kLockNapNanoseconds = 100'000'000;
/// A thread's start looks at no more running threads than this, so that its cost does not grow with their number.
constexpr unsigned kMaxRunningChecked = 4;

std::atomic<Thread *> registry;
Thread *spare;
Thread *firstFree;
Thread *firstExiting;
Thread *lastExiting;

/// The pid of the process whose thread holds the lock, so that a forked child can take it over.
std::atomic<uint32_t> lockHolder;
std::atomic<uint32_t> lockWaiters;
/// A signal handler can find its own thread holding the lock, if signals cannot be blocked.
MEMREEL_THREAD_LOCAL volatile bool wantsLock = false;

size_t bytesBelowThread() { return Thread::kReserves * format::kGranule + Thread::ringBytes(); }

/// A whole number of huge pages, so that several can lie end to end.
size_t bytesPerThread() {
  const size_t bytes = bytesBelowThread() + Thread::kThreadOffset + abi::kMirrorOffset + format::kMirrorBytes;
  return (bytes + kHugePage - 1) / kHugePage * kHugePage;
}

uint8_t *mapThreads(size_t count) { return mapPrivate(count * bytesPerThread(), kHugePage, bytesBelowThread()); }

Thread *threadIn(uint8_t *memory) { return reinterpret_cast<Thread *>(memory + bytesBelowThread()); }

Thread *enlist(uint8_t *memory) {
  if (!memory)
    return nullptr;
  Thread *thread = threadIn(memory);
  systemCall(SYS_madvise, thread->state() - 2 * format::kGranule, format::kGranule, MADV_WIPEONFORK);
  thread->next = registry;
  registry = thread;
  return thread;
}

/// A new thread that has taken over the other's thread pointer needs no system call to know.
bool isGone(const Thread &thread) {
  return (thread.carrier.exitingThreadPointer == threadPointer() && !threadHasStarted()) ||
         systemCall(SYS_tgkill, process.pid, thread.systemId, 0) == -ESRCH;
}

void releaseWithHandlers(Thread &thread) {
  for (Thread *part = &thread; part; part = part->handler) {
    if (part->slot().stop.kind == format::StopKind::Unknown && part->mayBeBetweenSegments())
      part->slot().stop.kind = format::StopKind::Settled;
    releaseThread(*part);
  }
}

void reapExitedThreads() {
  const Thread *firstRunning = nullptr;
  for (unsigned running = 0; firstExiting && firstExiting != firstRunning && running < kMaxRunningChecked;) {
    Thread &thread = *std::exchange(firstExiting, firstExiting->nextExiting);
    thread.isWatched = false;
    if (!thread.inUse || thread.carrier.exitingThreadPointer == 0)
      continue;
    if (isGone(thread)) {
      releaseWithHandlers(thread);
    } else {
      watchIfExiting(thread);
      if (running++ == 0)
        firstRunning = &thread;
    }
  }
}

uint32_t systemThreadId() { return std::max(systemCall(SYS_gettid), 0L); }

} // namespace

ProcessLock::ProcessLock() : isOutermost_(!wantsLock) {
  if (!isOutermost_)
    return;
  wantsLock = true;
  const long pid = systemCall(SYS_getpid);
  const uint32_t self = pid > 0 ? pid : std::max(process.pid, 1U);
  while (lockHolder.exchange(self) == self) {
    ++lockWaiters;
    waitWhile(lockHolder, self, kLockNapNanoseconds);
    --lockWaiters;
  }
}

ProcessLock::~ProcessLock() {
  if (!isOutermost_)
    return;
  lockHolder = 0;
  if (lockWaiters != 0)
    wake(lockHolder, 1);
  wantsLock = false;
}

void forgetProcessLock() { lockHolder = lockWaiters = 0; }

bool mapFirstThreads() {
  uint8_t *memory = mapThreads(2);
  if (!memory)
    return false;
  firstFree = enlist(memory);
  spare = threadIn(memory + bytesPerThread());
  spare->isSpare = true;
  spare->head().alive = 1;
  resetFrames(*spare);
  return true;
}

Thread &spareThread() { return *spare; }

Thread *firstThread() { return registry; }

uint32_t newThreadId() { return process.session ? ++process.session->lastThread : 0; }

Thread *takeThread(uint32_t id, Thread *interrupted) {
  reapExitedThreads();
  Thread *thread = firstFree ? std::exchange(firstFree, firstFree->nextFree) : enlist(mapThreads(1));
  if (!thread) {
    reportGap(interrupted ? format::GapKind::UnrecordedHandler : format::GapKind::NoMemory);
    return nullptr;
  }
  thread->inUse = true;
  thread->id = id;
  thread->systemId = systemThreadId();
  thread->carrier.exitingThreadPointer = 0;
  thread->interrupted = interrupted;
  thread->handler = nullptr;
  thread->handledFault.signal = 0;
  thread->insideAllocator = false;
  thread->postponedSignals = 0;
  thread->head().alive = 1;
  resetFrames(*thread);
  openStream(*thread, 0);
  return thread;
}

void releaseThread(Thread &thread) {
  releaseStripe(thread);
  finishStream(thread);
  leaveAllFrames(thread);
  if (std::exchange(thread.inUse, false))
    thread.nextFree = std::exchange(firstFree, &thread);
  ++thread.releases;
}

void expectExit(Thread &thread) {
  thread.carrier.exitingThreadPointer = threadPointer();
  watchIfExiting(thread);
}

void watchIfExiting(Thread &thread) {
  if (thread.carrier.exitingThreadPointer == 0 || std::exchange(thread.isWatched, true))
    return;
  thread.nextExiting = nullptr;
  (firstExiting ? lastExiting->nextExiting : firstExiting) = &thread;
  lastExiting = &thread;
}

void relistThreads() {
  firstFree = firstExiting = nullptr;
  for (Thread *thread = registry; thread; thread = thread->next) {
    thread->isWatched = false;
    if (thread->inUse)
      watchIfExiting(*thread);
    else
      thread->nextFree = std::exchange(firstFree, thread);
  }
}

} // namespace memreel::runtime
