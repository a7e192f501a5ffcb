#include "runtime/lockdown.h"

#include "runtime/core/fork.h"
#include "runtime/core/proc_lines.h"
#include "runtime/core/process.h"
#include "runtime/core/registry.h"
#include "runtime/core/session_link.h"
#include "runtime/signal_actions.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <sched.h>

namespace memreel::runtime {
namespace {

/// Whether a forked child could part from its parent's slot. If it cannot, it would write to its parent's log.
bool letsChildrenPart(const NewFilter &filter) {
  const bool forks = filter.allows(describeCall(SYS_clone, CLONE_CHILD_CLEARTID | CLONE_CHILD_SETTID | SIGCHLD));
  constexpr size_t kBytes = format::kGranule;
  constexpr int kPrivate = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED;
  return !forks || filter.allows(describeCall(SYS_mmap, &process, kBytes, PROT_READ | PROT_WRITE, kPrivate, -1)) ||
         filter.allows(describeCall(SYS_mremap, &process, kBytes, kBytes, MREMAP_MAYMOVE | MREMAP_FIXED, &process));
}

/// Visits the start and end of each mapping, but for the runtime's regions. Returns whether /proc listed them.
template <class Visit>
bool forEachProgramMapping(Visit visit) {
  Region own{0, 0};
  return forEachLine("/proc/self/maps", [&](const char *line) {
    uint64_t start = takeNumber(line, 16);
    const uint64_t end = takeNumber(line, 16);
    for (const bool isKernels = static_cast<int64_t>(start) < 0; !isKernels && start < end; start = own.end) {
      if (own.end <= start)
        own = firstRegionAfter(start);
      if (start < own.start)
        visit(start, std::min(end, own.start));
    }
  });
}

bool programFitsLockLimit() {
  uint64_t bytes = 0;
  rlimit64 limit{};
  return forEachProgramMapping([&](uint64_t start, uint64_t end) { bytes += end - start; }) &&
         systemCall(SYS_prlimit64, 0, RLIMIT_MEMLOCK, nullptr, &limit) == 0 && bytes <= limit.rlim_cur;
}

/// As for mlockall, it is no failure that a mapping's pages cannot be brought in, which gives ENOMEM.
bool lockProgramMappings(int flags) {
  bool locked = true;
  const bool listed = forEachProgramMapping([&](uint64_t start, uint64_t end) {
    const long result = systemCall(SYS_mlock2, start, end - start, flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0);
    locked &= result == 0 || result == -ENOMEM;
  });
  return listed && locked;
}

void unlockOwnRegions() {
  for (Region own = firstRegionAfter(0); own.start != UINT64_MAX; own = firstRegionAfter(own.end))
    systemCall(SYS_munlock, own.start, own.end - own.start);
}

} // namespace

NewFilter prepareForFilter(const sock_fprog *program, bool bindsAllThreads) {
  Thread *thread = recordedThread(); // while a slot can still be mapped
  const NewFilter filter = [&] {
    const ProcessLock lock;
    const NewFilter copied(program);
    fitSignalActionsTo(copied);
    if (!copied.allows(describeCall(SYS_mremap, &process, 0, format::kGranule, MREMAP_MAYMOVE)))
      keepSessionOpen();
    return copied;
  }();
  if (thread && !letsChildrenPart(filter)) {
    reportGap(format::GapKind::Sandboxed);
    derail(*thread);
  }
  filter.enforce();
  if (bindsAllThreads)
    CheckedCall::waitForOthers();
  return filter;
}

// The kernel's own would bring in 70 MiB for each thread, and count them against RLIMIT_MEMLOCK.
int lockProgramMemory(int flags, int (*lockAll)(int)) {
  process.locksNewMemory |= (flags & MCL_FUTURE) != 0;
  if (!(flags & MCL_CURRENT) || (flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT)))
    return lockAll(flags);
  const int errorBefore = errno;
  if (lockAll(flags | MCL_ONFAULT) == 0)
    unlockOwnRegions();
  else if (errno != ENOMEM || !programFitsLockLimit())
    return -1;
  errno = errorBefore;
  if (lockProgramMappings(flags))
    return flags & MCL_FUTURE ? lockAll(flags & ~MCL_CURRENT) : 0;
  const int result = lockAll(flags);
  unlockOwnRegions();
  return result;
}

int changeMemoryLimit(__rlimit_resource resource, const rlimit64 *wanted, rlimit64 *previous,
                      decltype(&prlimit64) change) {
  // The child of a vfork is about to call exec, and its limits are its own while its memory is not.
  if (borrowsAddressSpace())
    return change(0, resource, wanted, previous);
  const ProcessLock lock;
  const rlimit64 asked = wanted ? *wanted : rlimit64{};
  const rlimit64 actual = limitWithOwnShare(resource, asked);
  if (change(0, resource, wanted ? &actual : nullptr, previous) != 0)
    return -1;
  if (previous)
    *previous = programViewOfLimit(resource, *previous);
  if (wanted)
    noteLimitSet(resource, asked, actual);
  return 0;
}

} // namespace memreel::runtime
