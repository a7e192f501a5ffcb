// The system calls that the runtime makes of its own accord, by the numbers of whichever side includes this.
#pragma once

#include <array>
#include <cstdint>
#include <sys/syscall.h>

namespace memreel::format {

/// The dynamic linker has made each of these before the runtime starts, so any filter from before exec allows them.
inline constexpr std::array<long, 7> kLoaderCalls = {SYS_openat, SYS_read,     SYS_pread64, SYS_close,
                                                     SYS_mmap,   SYS_mprotect, SYS_munmap};

/// The runtime can record without any of these. Session::forbiddenCalls has a bit for each.
inline constexpr std::array<long, 25> kOptionalCalls = {
    SYS_futex,        SYS_sched_yield,    SYS_clock_gettime, SYS_getpid,   SYS_getppid,           SYS_gettid,
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_sigaltstack,   SYS_tgkill,   SYS_rt_tgsigqueueinfo, SYS_mremap,
    SYS_madvise,      SYS_mincore,        SYS_mlock2,        SYS_munlock,  SYS_prlimit64,         SYS_fcntl,
    SYS_statx,        SYS_connect,        SYS_recvmsg,       SYS_pwrite64, SYS_munlockall,        SYS_getsockopt,
    SYS_shmctl};

} // namespace memreel::format
