#include "runtime/stack_room.h"

#include "runtime/core/process.h"
#include "runtime/core/system.h"

#include <algorithm>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <utility>

namespace memreel::runtime {
namespace {

/// How many times its own size a stack may take.
constexpr uint64_t kStackFactor = 8;
/// The most that a thread's stack gains where address space counts against a limit.
constexpr uint64_t kGainUnderLimit = 1U << 20;
/// A larger stack is as good as unlimited, and the address space below it is no longer sure to be free.
constexpr uint64_t kLargestExtendedStack = 1ULL << 30;

bool hasTried;
StackRange extended;

uint64_t softLimit(int resource) {
  rlimit limit{};
  return systemCall(SYS_prlimit64, 0, resource, nullptr, &limit) == 0 ? limit.rlim_cur : 0;
}

/// The program's path is the first thing that the kernel puts on the stack.
uint64_t mainStackTop(uint64_t pageBytes) {
  const auto *path = reinterpret_cast<const volatile char *>(getauxval(AT_EXECFN));
  while (path && *path != 0)
    ++path;
  return (reinterpret_cast<uint64_t>(path) + 1 + sizeof(void *) + pageBytes - 1) & ~(pageBytes - 1);
}

} // namespace

size_t recordedStackBytes(size_t bytes) {
  const bool isLimited = process.locksNewMemory || process.settings.strictOvercommit ||
                         softLimit(RLIMIT_AS) != RLIM_INFINITY || softLimit(RLIMIT_DATA) != RLIM_INFINITY;
  return bytes + std::min((kStackFactor - 1) * bytes, isLimited ? kGainUnderLimit : kLargestExtendedStack);
}

// The kernel applies the limit to each mapping that grows down, and lets one such mapping grow until it meets the next.
// So a page at each multiple of the limit makes one long stack, which takes memory and address space only as it grows.
void extendMainStack() {
  if (std::exchange(hasTried, true))
    return;
  const uint64_t pageBytes = getauxval(AT_PAGESZ);
  const uint64_t step = softLimit(RLIMIT_STACK) & ~(pageBytes - 1);
  const uint64_t top = mainStackTop(pageBytes);
  if (step == 0 || step > kLargestExtendedStack || top < kStackFactor * step)
    return;
  for (uint64_t part = 1; part < kStackFactor; ++part) {
    const uint64_t wanted = top - part * step - pageBytes;
    const long mapped = systemCall(SYS_mmap, wanted, pageBytes, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_GROWSDOWN | MAP_FIXED_NOREPLACE, -1, 0);
    if (static_cast<uint64_t>(mapped) != wanted)
      return;
    extended = {top - (part + 1) * step, top};
  }
}

StackRange extendedMainStack() { return extended; }

} // namespace memreel::runtime
