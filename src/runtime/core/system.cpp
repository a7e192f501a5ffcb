#include "runtime/core/system.h"

#include "format/log.h"

#include <cerrno>
#include <csignal>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace memreel::runtime {

bool isReadable(uint64_t address) {
  constexpr int kNoSuchOperation = -1;
  return address != 0 && systemCall(SYS_rt_sigprocmask, kNoSuchOperation, address, 0, sizeof(uint64_t)) != -EFAULT;
}

uint64_t exchangeSignalMask(uint64_t mask) {
  uint64_t before = 0;
  systemCall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, &before, sizeof mask);
  return before;
}

#if defined(__x86_64__)

void withVectorsSaved(void (*work)()) {
  // cpuid traps to the hypervisor, so ask once.
  static std::atomic<int> hasXsave{-1};
  if (hasXsave < 0) {
    unsigned a = 0, b = 0, c = 0, d = 0;
    __cpuid(1, a, b, c, d);
    hasXsave = (c & bit_OSXSAVE) != 0;
  }
  constexpr uint32_t kUpToAvx512 = 0xe7;
  constexpr size_t kHeaderWord = 512 / 8;
  alignas(64) uint64_t area[2688 / 8];
  if (hasXsave) {
    for (size_t i = 0; i < 8; ++i)
      area[kHeaderWord + i] = 0;
    asm volatile("xsave64 %0" : "+m"(area) : "a"(kUpToAvx512), "d"(0));
    work();
    asm volatile("xrstor64 %0" : : "m"(area), "a"(kUpToAvx512), "d"(0));
  } else {
    asm volatile("fxsave64 %0" : "=m"(area));
    work();
    asm volatile("fxrstor64 %0" : : "m"(area));
  }
}

uint32_t currentFloatMode() {
  uint32_t control = 0;
  asm volatile("stmxcsr %0" : "=m"(control));
  return (control >> 13 & 3) | (control >> 15 & 1) * format::kFlushResults | (control >> 6 & 1) * format::kFlushInputs;
}

#else

void withVectorsSaved(void (*work)()) { work(); }

uint32_t currentFloatMode() {
  uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  const uint32_t rounding = (control >> 22 & 1) << 1 | (control >> 23 & 1);
  return rounding | (control >> 24 & 1) * (format::kFlushResults | format::kFlushInputs);
}

#endif

void die(const char *message) {
  size_t length = 0;
  while (message[length] != 0)
    ++length;
  systemCall(SYS_write, 2, message, length);
  systemCall(SYS_exit_group, 125);
  __builtin_unreachable();
}

} // namespace memreel::runtime
