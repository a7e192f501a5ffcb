#include "runtime/core/process.h"

#include "runtime/core/definitions.h"
#include "runtime/core/fork.h"
#include "runtime/core/ordering.h"
#include "runtime/core/registry.h"
#include "runtime/core/session_link.h"
#include "runtime/core/thread.h"

#include <fcntl.h>

namespace memreel::runtime {

constinit Process process;

namespace {

std::atomic<bool> attaching;

/// getpid has the last word on the process's own pid, since later calls of it are compared with this.
void takeIdentity(ProcessIds ids) {
  const long pid = systemCall(SYS_getpid);
  process.pid = pid > 0 ? pid : ids.own;
  process.outerPid = ids.outer;
  process.id = ++process.session->lastProcess;
  process.defined = false;
  process.session->joinedPids[process.session->joins++ % format::kRememberedJoins] = ids.outer;
}

/// The first process of a PID namespace has pid 1, and one whose parent is outside its namespace sees that as 0.
ProcessIds idsOfForkedChild() {
  const long pid = systemCall(SYS_getpid);
  if (pid <= 1 || process.pid != process.outerPid || systemCall(SYS_getppid) == 0)
    return askForProcessIds();
  return {static_cast<uint32_t>(pid), static_cast<uint32_t>(pid)};
}

} // namespace

void attachProcess() {
  // Thread-local variables are still zero while the dynamic linker calls ifunc resolvers.
  if (!__memreel_state_v2)
    return;
  // No system call is known to be safe yet, so another thread can only spin.
  if (attaching.exchange(true)) {
    while (!process.attached) {
    }
    return;
  }
  ProcessIds ids{};
  process.session = findRecorder() ? joinSession(ids) : nullptr;
  if (process.session) {
    process.paused = process.settings.startPaused;
    takeIdentity(ids);
    if (mapFirstThreads()) {
      markAddressSpace();
    } else {
      reportGap(format::GapKind::NoMemory);
      process.session = nullptr;
    }
  }
  process.attached = true;
}

void renewProcess() {
  if (process.defined)
    process.forkedFrom = process.id;
  takeIdentity(idsOfForkedChild());
}

void defineProcess(Thread &thread) {
  long bytes = 0;
  if (const long file = systemCall(SYS_openat, AT_FDCWD, "/proc/self/cmdline", O_RDONLY | O_CLOEXEC); file >= 0) {
    bytes = systemCall(SYS_read, file, thread.scratch, sizeof thread.scratch);
    systemCall(SYS_close, file);
  }
#if defined(__x86_64__)
  constexpr auto kArchitecture = format::Architecture::X86_64;
#else
  constexpr auto kArchitecture = format::Architecture::AArch64;
#endif
  const uint64_t stamp = process.forkStamp ? process.forkStamp : newStamp();
  process.forkStamp = 0;
  const format::ProcessDefinition definition{process.id, process.forkedFrom, process.outerPid, kArchitecture, stamp};
  define(thread, format::DefinitionKind::Process, definition, thread.scratch, bytes < 0 ? 0 : bytes);
  process.defined = true;
}

bool recorderListens() {
  const format::Session *session = process.session;
  if (!session || session->stopped.load(std::memory_order_relaxed))
    return false;
  const uint32_t lock = session->recorderLock[0].load(std::memory_order_relaxed);
  return (lock & FUTEX_TID_MASK) != 0 && (lock & FUTEX_OWNER_DIED) == 0;
}

void ringDoorbell(uint32_t slot) {
  format::Session &session = *process.session;
  session.rangDoorbell.add(slot);
  ++session.doorbell;
  if (session.recorderAsleep && !wake(session.doorbell))
    session.cannotWake = 1;
}

void reportGap(format::GapKind kind, const char *program) {
  if (!recorderListens())
    return;
  format::GapReport &report = process.session->gaps[static_cast<uint32_t>(kind)];
  if (report.count++ != 0)
    return;
  report.process = process.defined ? process.id : 0;
  report.pid = process.outerPid;
  report.stamp = process.session->lastStamp;
  copyText(report.program, program);
}

void withdrawGap(format::GapKind kind) {
  if (recorderListens())
    --process.session->gaps[static_cast<uint32_t>(kind)].count;
}

} // namespace memreel::runtime
