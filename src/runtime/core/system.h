// System calls without the C library, which would change errno and vector registers, and may not be ready yet.
#pragma once

#include "runtime/core/memory.h"
#include "runtime/core/sandbox.h"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>

// In a static link, this puts the runtime's variables after the C library's, far from any array of the program's.
#if defined(__clang__)
#pragma clang section bss = ".memreel.state"
#endif

#define MEMREEL_THREAD_LOCAL constinit thread_local __attribute__((tls_model("initial-exec")))
#define MEMREEL_EXPORT extern "C" __attribute__((visibility("default")))

// A hook that code calls with live values in any register.
#if defined(__x86_64__) && defined(__clang__)
#define MEMREEL_PRESERVING __attribute__((preserve_most))
#else
#define MEMREEL_PRESERVING
#endif

namespace memreel::runtime {

/// For a call that the program has asked for. The runtime's own go through systemCall.
inline long rawSystemCall(long number, long a, long b, long c, long d, long e, long f) {
#if defined(__x86_64__)
  register long r10 asm("r10") = d;
  register long r8 asm("r8") = e;
  register long r9 asm("r9") = f;
  asm volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9) : "rcx", "r11", "memory");
  return number;
#else
  register long x8 asm("x8") = number;
  register long x0 asm("x0") = a;
  register long x1 asm("x1") = b;
  register long x2 asm("x2") = c;
  register long x3 asm("x3") = d;
  register long x4 asm("x4") = e;
  register long x5 asm("x5") = f;
  asm volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
  return x0;
#endif
}

long checkedSystemCall(const SystemCall &call);

template <class A = long, class B = long, class C = long, class D = long, class E = long, class F = long>
SystemCall describeCall(long number, A a = 0, B b = 0, C c = 0, D d = 0, E e = 0, F f = 0) {
  return {number, {(long)a, (long)b, (long)c, (long)d, (long)e, (long)f}};
}

/// Returns minus the error number on failure. Any call can fail: one that a seccomp filter forbids is not made, and
/// gives -EPERM.
template <class... Arguments>
long systemCall(long number, Arguments... arguments) {
  return checkedSystemCall(describeCall(number, arguments...));
}

inline uint8_t *mappedOrNull(long result) {
  return result < 0 && result > -4096 ? nullptr : reinterpret_cast<uint8_t *>(result);
}

/// Waits for at most about that long, which is under a second. Without futexes it spins.
void waitWhile(std::atomic<uint32_t> &word, uint32_t value, long nanoseconds);
void nap(long nanoseconds);

/// Zero if the clock cannot be read.
inline int64_t nanosecondsOn(clockid_t clock) {
  timespec now{};
  systemCall(SYS_clock_gettime, clock, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

inline bool wake(std::atomic<uint32_t> &word, int waiters = INT32_MAX) {
  return systemCall(SYS_futex, &word, FUTEX_WAKE, waiters) >= 0;
}

/// Whether eight bytes are known to be readable there. The kernel reads the mask before it rejects the operation.
bool isReadable(uint64_t address);

inline void copyBytes(void *to, const void *from, size_t bytes) {
  auto *target = static_cast<uint8_t *>(to);
  const auto *source = static_cast<const uint8_t *>(from);
  for (; bytes >= 8; bytes -= 8, target += 8, source += 8)
    __builtin_memcpy_inline(target, source, 8);
  while (bytes-- > 0)
    *target++ = *source++;
}

/// Cuts `text` short if it does not fit.
template <size_t Size>
void copyText(char (&to)[Size], const char *text) {
  size_t length = 0;
  for (; length + 1 < Size && text[length] != 0; ++length)
    to[length] = text[length];
  to[length] = 0;
}

inline uint64_t threadPointer() { return reinterpret_cast<uint64_t>(__builtin_thread_pointer()); }

inline constexpr uint64_t kAllSignals = ~0ULL;
uint64_t exchangeSignalMask(uint64_t mask);

/// Keeps signal handlers out of the runtime. If the signals cannot be blocked, a handler runs but is not recorded.
class BlockedSignals {
public:
  BlockedSignals();
  BlockedSignals(const BlockedSignals &) = delete;
  BlockedSignals &operator=(const BlockedSignals &) = delete;
  ~BlockedSignals();

  /// For a signal handler: whether it has come in spite of one of these.
  static bool areActive();

private:
  CheckedCall restoring_;
  uint64_t before_ = 0;
  bool blocked_ = false;
};

/// Lets the core call the C library: `work` may change any vector register.
void withVectorsSaved(void (*work)());

/// format::FloatMode bits.
uint32_t currentFloatMode();

[[noreturn]] void die(const char *message);

} // namespace memreel::runtime
