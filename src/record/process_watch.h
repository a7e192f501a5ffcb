// Knows which traced processes are still running. They need not be the recorder's children.
#pragma once

#include "support/descriptor.h"

#include <cstdint>
#include <map>
#include <set>
#include <string>

namespace memreel::record {

class ProcessWatch {
public:
  ProcessWatch();

  /// Starts to watch the process if it is new. One that a later process shares a pid with has ended, or called exec.
  bool isRunning(uint32_t process, uint32_t pid);
  /// Learns of the deaths since the last call. Returns whether there were any.
  bool refresh();
  /// Also gives up those that have called exec for a program that is not traced. Slower.
  void dropUnmapped(const std::string &memoryName);
  std::set<uint32_t> runningProcesses() const;
  std::set<uint32_t> runningPids() const;

private:
  struct Watched {
    uint32_t process = 0;
    support::Descriptor pidfd; // without one, /proc is asked
    bool unmapped = false;
  };

  support::Descriptor epoll_;
  std::map<uint32_t, Watched> byPid_;
};

} // namespace memreel::record
