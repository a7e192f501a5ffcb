#pragma once

#include "memreel/trace.h"

namespace memreel::query {

/// Calls `work` with each number below `count`, which is at most that of the trace's epochs.
inline void inParallel(const Trace &trace, size_t count, unsigned jobs, const std::function<void(size_t)> &work) {
  trace.forEachEpoch(
      [&](size_t index) {
        if (index < count)
          work(index);
      },
      count == 1 ? 1 : jobs);
}

} // namespace memreel::query
