#include "record/sandbox_probe.h"

#include "format/system_calls.h"
#include "record/proc_files.h"
#include "record/quiet_thread.h"
#include "support/descriptor.h"

#include <algorithm>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

namespace memreel::record {
namespace {

using format::kOptionalCalls;

/// How many calls, from `first` on, a child lives through. With these arguments none of them does anything.
size_t countSurvived(size_t first) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    return 0;
  const support::Descriptor reader(ends[0]);
  pid_t child = -1;
  {
    const support::Descriptor writer(ends[1]);
    const AllSignalsBlocked blocked;
    if (child = fork(); child == 0) {
      const rlimit noCore{};
      setrlimit(RLIMIT_CORE, &noCore);
      for (size_t index = first; index < kOptionalCalls.size(); ++index) {
        syscall(kOptionalCalls[index], -1L, -1L, -1L, -1L, -1L, -1L);
        if (write(writer.number(), "", 1) != 1)
          break;
      }
      _exit(0);
    }
  }
  size_t survived = 0;
  for (char byte = 0; read(reader.number(), &byte, 1) == 1;)
    ++survived;
  if (child > 0)
    waitpid(child, nullptr, 0);
  return survived;
}

} // namespace

uint32_t countOwnFilters() {
  // Kernels before 5.9 give only the mode.
  return std::max<uint32_t>(statusNumber(getpid(), "Seccomp_filters"), statusNumber(getpid(), "Seccomp") != 0);
}

uint32_t findFatalCalls() {
  uint32_t fatal = 0;
  for (size_t index = countSurvived(0); index < kOptionalCalls.size(); index += 1 + countSurvived(index + 1))
    fatal |= 1U << index;
  return fatal;
}

} // namespace memreel::record
