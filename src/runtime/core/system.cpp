#include "runtime/core/system.h"

#include "format/log.h"

#include <cerrno>
#include <csignal>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace memreel::runtime {

namespace {

MEMREEL_THREAD_LOCAL volatile uint32_t blockingDepth = 0;

/// About as long as the processor's hint for a spin loop takes.
constexpr long kNanosecondsPerSpin = 20;

void pauseProcessor() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#else
  asm volatile("isb");
#endif
}

} // namespace

long checkedSystemCall(const SystemCall &call) {
  const CheckedCall checked;
  const long *argument = call.arguments;
  if (!sandboxAllows(call))
    return -EPERM;
  return rawSystemCall(call.number, argument[0], argument[1], argument[2], argument[3], argument[4], argument[5]);
}

void waitWhile(std::atomic<uint32_t> &word, uint32_t value, long nanoseconds) {
  const timespec timeout{0, nanoseconds};
  const long result = systemCall(SYS_futex, &word, FUTEX_WAIT, value, &timeout);
  if (result == 0 || result == -EAGAIN || result == -ETIMEDOUT || result == -EINTR)
    return;
  systemCall(SYS_sched_yield);
  for (long spins = nanoseconds / kNanosecondsPerSpin; spins > 0 && word == value; --spins)
    pauseProcessor();
}

void nap(long nanoseconds) {
  std::atomic<uint32_t> unchanging{0};
  waitWhile(unchanging, 0, nanoseconds);
}

bool isReadable(uint64_t address) {
  constexpr int kNoSuchOperation = -1;
  return address != 0 && systemCall(SYS_rt_sigprocmask, kNoSuchOperation, address, 0, sizeof(uint64_t)) == -EINVAL;
}

BlockedSignals::BlockedSignals() {
  // The depth rises only once signals are blocked, or a handler that came just before would go unrecorded.
  if (blockingDepth == 0)
    blocked_ = systemCall(SYS_rt_sigprocmask, SIG_SETMASK, &kAllSignals, &before_, sizeof before_) == 0;
  blockingDepth = blockingDepth + 1;
}

BlockedSignals::~BlockedSignals() {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  blockingDepth = blockingDepth - 1;
  // Unchecked: a filter that another thread has installed meanwhile does not bind this one.
  if (blocked_)
    rawSystemCall(SYS_rt_sigprocmask, SIG_SETMASK, reinterpret_cast<long>(&before_), 0, sizeof before_, 0, 0);
}

bool BlockedSignals::areActive() { return blockingDepth != 0; }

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
  rawSystemCall(SYS_write, 2, reinterpret_cast<long>(message), static_cast<long>(length), 0, 0, 0);
  rawSystemCall(SYS_exit_group, 125, 0, 0, 0, 0, 0);
  __builtin_unreachable();
}

} // namespace memreel::runtime
