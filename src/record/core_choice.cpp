#include "record/core_choice.h"

#include "record/proc_files.h"

namespace memreel::record {
namespace {

constexpr std::chrono::milliseconds kBetweenLooks(10);
/// Asking about more would cost more than it saves.
constexpr size_t kMaxThreads = 16;

} // namespace

CoreChoice::CoreChoice() {
  sched_getaffinity(0, sizeof allowed_, &allowed_);
  chosen_ = allowed_;
}

void CoreChoice::avoid(const ProcessWatch &processes) {
  const auto now = std::chrono::steady_clock::now();
  if (now < nextLook_ || CPU_COUNT(&allowed_) < 2)
    return;
  nextLook_ = now + kBetweenLooks;
  cpu_set_t free = allowed_;
  size_t threads = 0;
  int running = 0;
  for (const uint32_t pid : processes.runningPids()) {
    const std::vector<uint32_t> ids = listThreads(pid);
    threads += ids.size();
    if (threads > kMaxThreads) {
      nextLook_ += 10 * kBetweenLooks;
      return keepTo(allowed_);
    }
    for (const uint32_t id : ids)
      if (const std::optional<uint32_t> core = coreOfRunningThread(pid, id)) {
        ++running;
        CPU_CLR(*core, &free);
      }
  }
  // If none runs, they may be waiting for the recorder, and will go on where they were.
  if (running > 0)
    keepTo(running < CPU_COUNT(&allowed_) ? free : allowed_);
}

void CoreChoice::keepTo(const cpu_set_t &cores) {
  if (!CPU_EQUAL(&cores, &chosen_) && sched_setaffinity(0, sizeof cores, &cores) == 0)
    chosen_ = cores;
}

} // namespace memreel::record
