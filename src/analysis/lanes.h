// Threads that cannot have run at the same time.
//
// The C library hands a thread's stack to a new thread once the old one has ended, and has been joined if it can be.
// Threads that follow one another on a stack make a lane, and share nothing.
#pragma once

#include "memreel/trace.h"

#include <tsl/robin_map.h>

namespace memreel::analysis {

class Lanes {
public:
  explicit Lanes(const Trace &trace);

  /// The number of a thread of its lane.
  uint32_t of(uint32_t thread) const { return lanes_.at(thread); }

private:
  tsl::robin_map<uint32_t, uint32_t> lanes_;
};

} // namespace memreel::analysis
