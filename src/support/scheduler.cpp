#include "support/scheduler.h"

#include <algorithm>
#include <condition_variable>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <sched.h>
#include <sstream>
#include <utility>

namespace memreel::support {
namespace {

/// Of one control group, in either version of the interface. "max" and -1 both mean that there is none.
unsigned quotaOf(const std::filesystem::path &group) {
  long long quota = 0;
  long long period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? (quota + period - 1) / period : 0;
}

unsigned countUsableCores() {
  cpu_set_t allowed;
  const unsigned cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                             ? CPU_COUNT(&allowed)
                             : std::max(1U, std::thread::hardware_concurrency());
  std::ostringstream membership;
  membership << std::ifstream("/proc/self/cgroup").rdbuf();
  const unsigned quota = cpuQuota(membership.str(), "/sys/fs/cgroup");
  return quota ? std::min(cores, quota) : cores;
}

/// Hands out indices, and runs their merges in order.
class Loop {
public:
  using Work = std::function<Merge(size_t, unsigned)>;

  Loop(size_t count, size_t mostAhead, const Work &work) : end_(count), mostAhead_(mostAhead), work_(work) {}

  void run(unsigned worker) {
    std::unique_lock lock(mutex_);
    while (true) {
      merged_.wait(lock, [this] { return next_ >= end_ || next_ - turn_ < mostAhead_; });
      if (next_ >= end_)
        return;
      const size_t index = next_++;
      Merge merge;
      if (attempt(lock, index, [&] { merge = work_(index, worker); }))
        waiting_.emplace(index, std::move(merge));
      // While a merge runs, its index is no longer waiting but still has the turn, so no other thread merges.
      for (auto due = waiting_.find(turn_); due != waiting_.end(); due = waiting_.find(turn_)) {
        merge = std::move(due->second);
        waiting_.erase(due);
        if (merge && !attempt(lock, turn_, [&] { std::exchange(merge, {})(); }))
          break;
        ++turn_;
        merged_.notify_all();
      }
    }
  }

  void rethrow() const {
    if (failure_)
      std::rethrow_exception(failure_);
  }

private:
  /// Runs `step` without the lock. If it throws, the loop ends at its index.
  bool attempt(std::unique_lock<std::mutex> &lock, size_t index, const std::function<void()> &step) {
    std::exception_ptr failure;
    lock.unlock();
    try {
      step();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (failure && index < end_) {
      end_ = index;
      failure_ = failure;
      merged_.notify_all();
    }
    return !failure;
  }

  std::mutex mutex_;
  std::condition_variable merged_;
  size_t next_ = 0;
  size_t turn_ = 0; // the first index that has not been merged
  size_t end_;
  size_t mostAhead_;
  const Work &work_;
  std::map<size_t, Merge> waiting_;
  std::exception_ptr failure_;
};

void runLoop(size_t count, unsigned threads, size_t mostAhead, const Loop::Work &work) {
  Loop loop(count, mostAhead, work);
  if (count != 0) {
    const Helpers helpers(std::min<size_t>(threads, count) - 1, [&](unsigned helper) { loop.run(helper + 1); });
    loop.run(0);
  }
  loop.rethrow();
}

} // namespace

unsigned cpuQuota(const std::string &membership, const std::string &root) {
  unsigned lowest = 0;
  std::istringstream lines(membership);
  // Each line is "ID:CONTROLLERS:PATH". The unified hierarchy lists no controllers, and is mounted at the root.
  for (std::string id, controllers, path;
       std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos)
      continue;
    // A group is bound by the quotas of those above it. In a container, only the topmost may be visible.
    for (auto group = std::filesystem::path(path).relative_path();; group = group.parent_path()) {
      if (const unsigned quota = quotaOf(std::filesystem::path(root) / controllers / group))
        lowest = lowest ? std::min(lowest, quota) : quota;
      if (group.empty())
        break;
    }
  }
  return lowest;
}

unsigned usableCores() {
  static const unsigned cores = countUsableCores();
  return cores;
}

void parallelFor(size_t count, unsigned jobs, const std::function<void(size_t)> &work) {
  parallelForWorkers(count, jobs, [&](size_t index, unsigned) { work(index); });
}

void parallelForWorkers(size_t count, unsigned jobs, const std::function<void(size_t, unsigned)> &work) {
  runLoop(count, threadsFor(jobs), SIZE_MAX, [&](size_t index, unsigned worker) {
    work(index, worker);
    return Merge();
  });
}

void parallelMerge(size_t count, unsigned jobs, const std::function<Merge(size_t, unsigned)> &work) {
  runLoop(count, threadsFor(jobs), size_t{2} * threadsFor(jobs), work);
}

Helpers::Helpers(unsigned count, const std::function<void(unsigned)> &work) {
  threads_.reserve(count);
  for (unsigned helper = 0; helper < count; ++helper) {
    try {
      threads_.emplace_back(work, helper);
    } catch (const std::system_error &) {
      break; // the same work then takes longer
    }
  }
}

} // namespace memreel::support
