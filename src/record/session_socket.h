// Hands the shared memory to programs that cannot open it through /proc: those that run as another user, in another PID
// namespace or under another root. Each also learns the pid by which the recorder knows it.
#pragma once

#include "support/descriptor.h"

#include <string>
#include <thread>

namespace memreel::record {

/// Anyone may connect. Only the recorder's own user, and processes that descend from the recorder or from a traced
/// process, get an answer.
class SessionSocket {
public:
  /// `name` is abstract. `memoryName` is what /proc/PID/maps calls the memory. If the socket cannot be made, such
  /// programs go unrecorded.
  SessionSocket(const std::string &name, int memory, std::string memoryName);
  SessionSocket(const SessionSocket &) = delete;
  SessionSocket &operator=(const SessionSocket &) = delete;
  ~SessionSocket();

private:
  void answer(int connection) const;
  bool isUnderCommand(uint32_t pid) const;

  int memory_;
  std::string memoryName_;
  support::Descriptor listener_;
  std::thread thread_;
};

} // namespace memreel::record
