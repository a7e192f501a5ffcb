// The file that holds a fuzzer's current trace.
#pragma once

#include <cstdlib>
#include <string>
#include <sys/mman.h>
#include <unistd.h>

namespace memreel::test {

/// The same file each time, empty.
inline int emptyMemoryFile() {
  static const int descriptor = memfd_create("trace", 0);
  if (ftruncate(descriptor, 0) != 0 || lseek(descriptor, 0, SEEK_SET) != 0)
    std::abort();
  return descriptor;
}

inline std::string pathOf(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

} // namespace memreel::test
