// Direct Linux system calls. Unlike libc's, they leave errno alone, are no cancellation points, and cannot land in
// a traced function of the same name. A failure is a negated error number.
#pragma once

#if defined(__x86_64__)
enum {
  kWrite = 1,
  kClose = 3,
  kMmap = 9,
  kSigprocmask = 14,
  kSchedYield = 24,
  kGetpid = 39,
  kFlock = 73,
  kFtruncate = 77,
  kGetcwd = 79,
  kSigaltstack = 131,
  kGettid = 186,
  kTgkill = 234,
  kOpenat = 257,
  kNoFollow = 0400000,
};

static inline long systemCall6(long number, long a, long b, long c, long d, long e, long f) {
  register long r10 __asm__("r10") = d;
  register long r8 __asm__("r8") = e;
  register long r9 __asm__("r9") = f;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return number;
}
#elif defined(__aarch64__)
enum {
  kGetcwd = 17,
  kFlock = 32,
  kFtruncate = 46,
  kOpenat = 56,
  kClose = 57,
  kWrite = 64,
  kSchedYield = 124,
  kTgkill = 131,
  kSigaltstack = 132,
  kSigprocmask = 135,
  kGetpid = 172,
  kGettid = 178,
  kMmap = 222,
  kNoFollow = 0100000,
};

static inline long systemCall6(long number, long a, long b, long c, long d, long e, long f) {
  register long x8 __asm__("x8") = number;
  register long x0 __asm__("x0") = a;
  register long x1 __asm__("x1") = b;
  register long x2 __asm__("x2") = c;
  register long x3 __asm__("x3") = d;
  register long x4 __asm__("x4") = e;
  register long x5 __asm__("x5") = f;
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
  return x0;
}
#endif

static inline long systemCall(long number, long a, long b, long c, long d) {
  return systemCall6(number, a, b, c, d, 0, 0);
}

// The same on both architectures.
enum {
  kCurrentDirectory = -100,
  kOpenToAppend = 02 | 0100 | 02000 | 02000000 | kNoFollow, // O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC
  kLockShared = 1,
  kLockAloneOrFail = 2 | 4,
  kMapShared = 1,
  kSetSignalMask = 2,
  kInterrupted = -4,
  kIsLink = -40,
};
