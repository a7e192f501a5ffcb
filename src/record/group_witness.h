// Tells a signal that was sent to the recorder's whole process group, and so has reached the command by itself, from
// one that was sent to the recorder alone. The kernel does not say, so a small child process in the group is asked.
#pragma once

#include "support/descriptor.h"

#include <chrono>
#include <optional>
#include <sys/types.h>

namespace memreel::record {

class GroupWitness {
public:
  /// Make it before any thread, and before the shared memory, which the child would seem to be a user of.
  GroupWitness();
  GroupWitness(const GroupWitness &) = delete;
  GroupWitness &operator=(const GroupWitness &) = delete;
  ~GroupWitness();

  /// Whether the child has got `signal` since it was last asked, or gets it within `patience`. Empty if it cannot say.
  std::optional<bool> hasSeen(int signal, std::chrono::milliseconds patience);

private:
  support::Descriptor socket_;
  pid_t child_ = -1;
};

} // namespace memreel::record
