// Lets a recorded program restrict itself as it would untraced, with the runtime's memory and system calls left out of
// it.
#pragma once

#include "runtime/core/sandbox.h"

#include <sys/resource.h>

namespace memreel::runtime {

/// Call just before the program installs a seccomp filter, or strict mode if `program` is null. From then on the
/// runtime keeps to it.
NewFilter prepareForFilter(const sock_fprog *program, bool bindsAllThreads);

/// Does the work of mlockall, given the C library's.
int lockProgramMemory(int flags, int (*lockAll)(int));

/// Does the work of prlimit for RLIMIT_AS or RLIMIT_DATA of this process, given the C library's.
int changeMemoryLimit(__rlimit_resource resource, const rlimit64 *wanted, rlimit64 *previous,
                      decltype(&prlimit64) change);

} // namespace memreel::runtime
