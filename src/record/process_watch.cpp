#include "record/process_watch.h"

#include "record/proc_files.h"

#include <array>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/syscall.h>

namespace memreel::record {

ProcessWatch::ProcessWatch() : epoll_(epoll_create1(EPOLL_CLOEXEC)) {}

bool ProcessWatch::isRunning(uint32_t process, uint32_t pid) {
  if (auto known = byPid_.find(pid); known != byPid_.end()) {
    if (known->second.process >= process)
      return known->second.process == process && !known->second.unmapped;
    byPid_.erase(known);
  }
  support::Descriptor pidfd(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
  epoll_event event{EPOLLIN, {.u32 = pid}};
  if (pidfd && epoll_ctl(epoll_.number(), EPOLL_CTL_ADD, pidfd.number(), &event) != 0)
    pidfd = support::Descriptor();
  pollfd exited{pidfd.number(), POLLIN, 0};
  if (pidfd ? poll(&exited, 1, 0) > 0 : hasExited(pid))
    return false;
  byPid_[pid] = {process, std::move(pidfd), false};
  return true;
}

bool ProcessWatch::refresh() {
  const size_t before = byPid_.size();
  std::array<epoll_event, 64> events{};
  for (int count = events.size(); count == static_cast<int>(events.size());) {
    count = epoll_wait(epoll_.number(), events.data(), events.size(), 0);
    for (int i = 0; i < count; ++i)
      byPid_.erase(uint32_t{events[i].data.u32});
  }
  std::erase_if(byPid_, [](const auto &entry) { return !entry.second.pidfd && hasExited(entry.first); });
  return byPid_.size() != before;
}

void ProcessWatch::dropUnmapped(const std::string &memoryName) {
  for (auto &[pid, watched] : byPid_) {
    // The list is empty if it may not be read, or if the main thread has left before the others.
    std::string maps = readProcFile(pid, "maps");
    watched.unmapped |= !maps.empty() && maps.find(memoryName) == std::string::npos;
  }
}

std::set<uint32_t> ProcessWatch::runningProcesses() const {
  std::set<uint32_t> processes;
  for (uint32_t pid : runningPids())
    processes.insert(byPid_.at(pid).process);
  return processes;
}

std::set<uint32_t> ProcessWatch::runningPids() const {
  std::set<uint32_t> pids;
  for (const auto &[pid, watched] : byPid_)
    if (!watched.unmapped)
      pids.insert(pid);
  return pids;
}

} // namespace memreel::record
