// How many threads are worth starting.
#pragma once

#include <algorithm>
#include <sched.h>
#include <thread>

namespace memreel::replay {

/// Those that this process may run on, which can be fewer than the machine has.
inline unsigned usableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores)
                                                         : std::max(1U, std::thread::hardware_concurrency());
}

/// What `--jobs` asks for: zero means one for each usable core.
inline unsigned threadsFor(unsigned jobs) { return jobs ? jobs : usableCores(); }

} // namespace memreel::replay
