#include "runtime/core/fork.h"

#include "runtime/core/ordering.h"
#include "runtime/core/registry.h"
#include "runtime/core/stream.h"

#include <pthread.h>

namespace memreel::runtime {
namespace {

/// The kernel zeroes it in a child, which may have its parent's pid in another namespace. Null if it cannot.
volatile uint8_t *mark;
bool emulated;

bool hasForked() { return process.attached && (mark ? *mark == 0 : systemCall(SYS_getpid) != process.pid); }

/// Only the forking thread lives on in a child, with whatever streams its signal handlers have interrupted.
void adoptForkedThread(Thread *survivor) {
  renewProcess();
  if (mark)
    *mark = 1;
  for (Thread *thread = survivor ? survivor->interrupted : nullptr; thread; thread = thread->interrupted)
    cutOffBuffers(*thread);
  for (Thread *thread = firstThread(); thread; thread = thread->next) {
    disownStream(*thread);
    thread->heldStripe = nullptr;
    thread->inUse = false;
  }
  if (!survivor)
    return;
  survivor->handler = nullptr;
  const uint32_t id = newThreadId();
  for (Thread *thread = survivor; thread; thread = thread->interrupted) {
    thread->inUse = true;
    thread->id = id;
    thread->systemId = process.pid;
    thread->head().alive = 0;
    thread->head().top |= abi::kForeign | abi::kLost;
    thread->slot().announced = abi::kAnnounceLibrary;
    thread->slot().progress = 0;
    thread->slot().pollAt = 0;
  }
}

/// Whatever the parent does after the fork then has a later stamp, so the child does not seem to inherit it.
void beforeFork() {
  noticeFork();
  if (process.session && process.defined)
    process.forkStamp = newStamp();
}

void afterForkInParent() {
  if (process.defined)
    process.forkStamp = 0;
}

__attribute__((constructor(101))) void watchForForks() { pthread_atfork(beforeFork, afterForkInParent, noticeFork); }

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
    adoptForkedThread(threadHasStarted() ? &runningThread() : nullptr);
}

bool borrowsAddressSpace() {
  noticeFork();
  return systemCall(SYS_getpid) != process.pid;
}

bool isEmulated() { return emulated; }

} // namespace memreel::runtime
