// Runs work on several threads. All parallel work of the reader and the commands goes through here.
//
//   support::parallelFor(files.size(), jobs, [&](size_t i) { sizes[i] = measure(files[i]); });
//
// `jobs` is what `--jobs` gave, and zero means one thread for each usable core. The calling thread is one of them. A
// thread that has nothing to do sleeps.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <thread>
#include <vector>

namespace memreel::support {

/// The cores that this process may run on, or fewer if its control group has a CPU quota.
unsigned usableCores();
/// The quota in cores, rounded up, or zero if there is none. `membership` is the text of /proc/self/cgroup, and `root`
/// is where the control groups are mounted.
unsigned cpuQuota(const std::string &membership, const std::string &root);
inline unsigned threadsFor(unsigned jobs) { return jobs ? jobs : usableCores(); }

/// Calls `work` once for each index below `count`. Indices start in rising order. After an exception no more start, and
/// that of the lowest index is thrown from here.
void parallelFor(size_t count, unsigned jobs, const std::function<void(size_t index)> &work);
/// The same, with the number of the thread that calls, which is below threadsFor(jobs): for state that a thread keeps
/// from one index to the next.
void parallelForWorkers(size_t count, unsigned jobs, const std::function<void(size_t index, unsigned worker)> &work);

/// What is left to do with the result of one index, such as adding it to a total. It may be empty.
using Merge = std::function<void()>;
/// As parallelForWorkers, and runs the Merge that each index returns: in rising order and one at a time, so that the
/// total is the same for any number of threads. At most twice as many results as threads wait for their turn.
void parallelMerge(size_t count, unsigned jobs, const std::function<Merge(size_t index, unsigned worker)> &work);

/// Threads beside the calling one, for work that is no loop over indices. The destructor waits for them.
class Helpers {
public:
  /// Calls `work`, which must not throw, on each. Starts fewer than `count` if the system has no more threads to give,
  /// so the caller must be able to do all the work by itself.
  Helpers(unsigned count, const std::function<void(unsigned helper)> &work);

private:
  std::vector<std::jthread> threads_;
};

} // namespace memreel::support
