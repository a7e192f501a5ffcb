// The calls by which a program restricts itself: seccomp filters, locked memory and resource limits.
#include "runtime/lockdown.h"
#include "runtime/core/process.h"
#include "runtime/interpose/next.h"

#include <cstdarg>
#include <linux/seccomp.h>

namespace memreel::runtime {
namespace {

static_assert(sizeof(rlimit) == sizeof(rlimit64));

/// `install` makes the system call.
template <class Install>
long installFilter(const sock_fprog *program, bool bindsAllThreads, Install install) {
  const NewFilter filter = prepareForFilter(program, bindsAllThreads);
  const long result = install();
  if (result < 0)
    filter.withdraw();
  return result;
}

long callPrctl(long option, long a, long b, long c, long d) {
  const auto call = [&] { return MEMREEL_NEXT(prctl)(static_cast<int>(option), a, b, c, d); };
  // Libraries probe for seccomp with a null filter.
  if (option != PR_SET_SECCOMP || (a != SECCOMP_MODE_STRICT && b == 0) || !hasSession())
    return call();
  return installFilter(a == SECCOMP_MODE_STRICT ? nullptr : reinterpret_cast<const sock_fprog *>(b), false, call);
}

[[gnu::noinline]] long callSeccomp(long operation, long flags, long program) {
  const auto call = [&] { return MEMREEL_NEXT(syscall)(SYS_seccomp, operation, flags, program); };
  const bool isStrict = operation == SECCOMP_SET_MODE_STRICT && flags == 0;
  if (!(isStrict || (operation == SECCOMP_SET_MODE_FILTER && program != 0)) || !hasSession())
    return call();
  return installFilter(isStrict ? nullptr : reinterpret_cast<const sock_fprog *>(program),
                       flags & SECCOMP_FILTER_FLAG_TSYNC, call);
}

int changeLimit(pid_t pid, __rlimit_resource resource, const void *wanted, void *previous) {
  const auto *limit = static_cast<const rlimit64 *>(wanted);
  auto *before = static_cast<rlimit64 *>(previous);
  if (!hasSession() || (resource != RLIMIT_AS && resource != RLIMIT_DATA) ||
      (pid != 0 && static_cast<uint32_t>(pid) != process.pid))
    return MEMREEL_NEXT(prlimit64)(pid, resource, limit, before);
  return changeMemoryLimit(resource, limit, before, MEMREEL_NEXT(prlimit64));
}

} // namespace

MEMREEL_EXPORT int MEMREEL_WRAPPER(prctl)(int option, ...) noexcept {
  va_list rest;
  va_start(rest, option);
  long arguments[4];
  for (long &argument : arguments)
    argument = va_arg(rest, long);
  va_end(rest);
  return static_cast<int>(callPrctl(option, arguments[0], arguments[1], arguments[2], arguments[3]));
}

#define MEMREEL_QUOTE(name) #name
#define MEMREEL_SYMBOL(name) MEMREEL_QUOTE(name)

/// This is `syscall`, with the arguments spelled out: a tail call keeps vfork and clone from returning through its
/// frame.
MEMREEL_EXPORT long anySystemCall(long number, long a, long b, long c, long d, long e,
                                  long f) asm(MEMREEL_SYMBOL(MEMREEL_WRAPPER(syscall)));
long anySystemCall(long number, long a, long b, long c, long d, long e, long f) {
  if (number == SYS_seccomp) [[unlikely]]
    return callSeccomp(a, b, c);
  if (number == SYS_prctl) [[unlikely]]
    return callPrctl(a, b, c, d, e);
  // NOLINTNEXTLINE(bugprone-casting-through-void): a direct cast between function types draws a warning too.
  const auto next = reinterpret_cast<decltype(&anySystemCall)>(reinterpret_cast<void *>(MEMREEL_NEXT(syscall)));
  [[clang::musttail]] return next(number, a, b, c, d, e, f);
}

MEMREEL_EXPORT int MEMREEL_WRAPPER(mlockall)(int flags) noexcept {
  return hasSession() ? lockProgramMemory(flags, MEMREEL_NEXT(mlockall)) : MEMREEL_NEXT(mlockall)(flags);
}

MEMREEL_EXPORT int MEMREEL_WRAPPER(getrlimit)(__rlimit_resource_t resource, rlimit *limit) noexcept {
  return changeLimit(0, static_cast<__rlimit_resource>(resource), nullptr, limit);
}

MEMREEL_EXPORT int MEMREEL_WRAPPER(getrlimit64)(__rlimit_resource_t resource, rlimit64 *limit) noexcept {
  return changeLimit(0, static_cast<__rlimit_resource>(resource), nullptr, limit);
}

MEMREEL_EXPORT int MEMREEL_WRAPPER(setrlimit)(__rlimit_resource_t resource, const rlimit *limit) noexcept {
  return changeLimit(0, static_cast<__rlimit_resource>(resource), limit, nullptr);
}

MEMREEL_EXPORT int MEMREEL_WRAPPER(setrlimit64)(__rlimit_resource_t resource, const rlimit64 *limit) noexcept {
  return changeLimit(0, static_cast<__rlimit_resource>(resource), limit, nullptr);
}

MEMREEL_EXPORT int MEMREEL_WRAPPER(prlimit)(pid_t pid, __rlimit_resource resource, const rlimit *limit,
                                            rlimit *previous) noexcept {
  return changeLimit(pid, resource, limit, previous);
}

MEMREEL_EXPORT int MEMREEL_WRAPPER(prlimit64)(pid_t pid, __rlimit_resource resource, const rlimit64 *limit,
                                              rlimit64 *previous) noexcept {
  return changeLimit(pid, resource, limit, previous);
}

} // namespace memreel::runtime
