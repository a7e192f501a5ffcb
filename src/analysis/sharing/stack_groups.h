// Groups the threads that had the same stack, one after another.
//
// The C library hands a thread's stack to a new thread only once the old one has ended. So the threads of a group never
// ran at the same time, even if they were detached and no join says so, and `sharing` takes them for one thread.
#pragma once

#include "memreel/trace.h"

#include <tsl/robin_map.h>

namespace memreel::analysis {

class StackGroups {
public:
  explicit StackGroups(const Trace &trace);

  /// The number of the group's first thread.
  uint32_t of(uint32_t thread) const { return groups_.at(thread); }

private:
  tsl::robin_map<uint32_t, uint32_t> groups_;
};

} // namespace memreel::analysis
