#include "runtime/core/fork.h"

#include "runtime/core/ordering.h"
#include "runtime/core/registry.h"
#include "runtime/core/stream.h"

#include <pthread.h>
#include <utility>

namespace memreel::runtime {
namespace {

/// The kernel zeroes it in a child, which may have its parent's pid in another namespace. Null if it cannot.
volatile uint8_t *mark;
bool emulated;

bool hasOtherPid() {
  const long pid = systemCall(SYS_getpid);
  return pid > 0 && pid != process.pid;
}

bool hasForked() { return process.attached && process.session && (mark ? *mark == 0 : hasOtherPid()); }

[[noreturn]] void dieSharingWithParent() {
  reportGap(format::GapKind::Sandboxed);
  die("memreel: a forked child can use neither mmap nor mremap to part from its parent's trace; allow one of them\n");
}

/// Only the forking thread lives on in a child, with whatever streams its signal handlers have interrupted.
void adoptForkedThread(Thread *survivor) {
  renewProcess();
  if (mark)
    *mark = 1;
  for (Thread *thread = survivor ? survivor->interrupted : nullptr; thread; thread = thread->interrupted)
    if (!cutOffBuffers(*thread))
      dieSharingWithParent();
  for (Thread *thread = firstThread(); thread; thread = thread->next) {
    thread->heldStripe = nullptr;
    thread->carrier.exitingThreadPointer = 0;
    thread->inUse = !disownStream(*thread); // which keeps it from being used again
  }
  const uint32_t id = survivor ? newThreadId() : 0;
  for (Thread *thread = survivor; thread; thread = thread->interrupted) {
    if (std::exchange(thread->inUse, true))
      dieSharingWithParent();
    thread->id = id;
    thread->systemId = process.pid;
    thread->head().alive = 0;
    thread->head().top |= abi::kForeign | abi::kLost;
    thread->slot().announced = abi::kAnnounceLibrary;
    thread->slot().progress = 0;
    thread->slot().pollAt = 0;
  }
  if (survivor)
    survivor->handler = nullptr;
  relistThreads();
}

void adoptCallingThread() {
  adoptForkedThread(threadHasStarted() && !runningThread().isSpare ? &runningThread() : nullptr);
}

/// Whatever the parent does after the fork then has a later stamp, so the child does not seem to inherit it.
void beforeFork() {
  noticeFork();
  if (process.defined)
    process.forkStamp = newStamp();
}

void afterForkInParent() {
  if (process.defined)
    process.forkStamp = 0;
}

/// Without the mark and getpid, only the C library knows.
void afterForkInChild() {
  forgetProcessLock();
  if (mark || systemCall(SYS_getpid) > 0)
    return noticeFork();
  const ProcessLock lock;
  adoptCallingThread();
}

__attribute__((constructor(101))) void watchForForks() {
  if (hasSession())
    pthread_atfork(beforeFork, afterForkInParent, afterForkInChild);
}

} // namespace

void markAddressSpace() {
  constexpr int kNoSuchAdvice = -1;
  uint8_t *page = mapPrivate(process.pageBytes);
  emulated = page && systemCall(SYS_madvise, page, process.pageBytes, kNoSuchAdvice) == 0;
  if (page && !emulated && systemCall(SYS_madvise, page, process.pageBytes, MADV_WIPEONFORK) == 0) {
    mark = page;
    *mark = 1;
  }
}

void noticeFork() {
  if (!hasForked())
    return;
  const ProcessLock lock;
  if (hasForked())
    adoptCallingThread();
}

bool borrowsAddressSpace() {
  noticeFork();
  return hasOtherPid();
}

bool isEmulated() { return emulated; }

} // namespace memreel::runtime
