// System calls without the C library, which would change errno and vector registers, and may not be ready yet.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define MEMREEL_EXPORT extern "C" __attribute__((visibility("default")))

// A hook that code calls with live values in any register.
#if defined(__x86_64__) && defined(__clang__)
#define MEMREEL_PRESERVING __attribute__((preserve_most))
#else
#define MEMREEL_PRESERVING
#endif

namespace memreel::runtime {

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

/// Returns minus the error number on failure.
template <class A = long, class B = long, class C = long, class D = long, class E = long, class F = long>
long systemCall(long number, A a = 0, B b = 0, C c = 0, D d = 0, E e = 0, F f = 0) {
  return rawSystemCall(number, (long)a, (long)b, (long)c, (long)d, (long)e, (long)f);
}

inline uint8_t *mappedOrNull(long result) {
  return result < 0 && result > -4096 ? nullptr : reinterpret_cast<uint8_t *>(result);
}

/// Zeroed memory that costs nothing until it is touched, or null.
inline uint8_t *mapPrivate(size_t bytes, void *fixedAt = nullptr) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (fixedAt ? MAP_FIXED : 0);
  return mappedOrNull(systemCall(SYS_mmap, fixedAt, bytes, PROT_READ | PROT_WRITE, flags, -1, 0));
}

inline void waitWhile(std::atomic<uint32_t> &word, uint32_t value, long nanoseconds) {
  const timespec timeout{0, nanoseconds};
  systemCall(SYS_futex, &word, FUTEX_WAIT, value, &timeout);
}

inline void wakeAll(std::atomic<uint32_t> &word) { systemCall(SYS_futex, &word, FUTEX_WAKE, INT32_MAX); }

/// Whether eight bytes can be read there. The kernel reads the mask before it rejects the operation.
bool isReadable(uint64_t address);

inline void copyBytes(void *to, const void *from, size_t bytes) {
  auto *target = static_cast<uint8_t *>(to);
  const auto *source = static_cast<const uint8_t *>(from);
  for (; bytes >= 8; bytes -= 8, target += 8, source += 8)
    __builtin_memcpy_inline(target, source, 8);
  while (bytes-- > 0)
    *target++ = *source++;
}

inline uint64_t threadPointer() { return reinterpret_cast<uint64_t>(__builtin_thread_pointer()); }

inline constexpr uint64_t kAllSignals = ~0ULL;
uint64_t exchangeSignalMask(uint64_t mask);

class BlockedSignals {
public:
  BlockedSignals() : before_(exchangeSignalMask(kAllSignals)) {}
  BlockedSignals(const BlockedSignals &) = delete;
  BlockedSignals &operator=(const BlockedSignals &) = delete;
  ~BlockedSignals() { exchangeSignalMask(before_); }

private:
  uint64_t before_;
};

/// Lets the core call the C library: `work` may change any vector register.
void withVectorsSaved(void (*work)());

/// format::FloatMode bits.
uint32_t currentFloatMode();

[[noreturn]] void die(const char *message);

} // namespace memreel::runtime
