#include "record/proc_files.h"

#include "format/descriptor.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstring>
#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>

namespace memreel::record {

std::string readProcFile(uint32_t pid, const char *name) {
  format::Descriptor file(open(fmt::format("/proc/{}/{}", pid, name).c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 16384> piece;
  for (ssize_t count = 0; file && (count = read(file.number(), piece.data(), piece.size())) > 0;)
    text.append(piece.data(), count);
  return text;
}

bool hasExited(uint32_t pid) {
  if (static_cast<pid_t>(pid) <= 0 || (kill(static_cast<pid_t>(pid), 0) != 0 && errno == ESRCH))
    return true;
  // The main thread is a zombie also while other threads run on.
  std::string status = readProcFile(pid, "status");
  return status.find("\nState:\tZ") != std::string::npos && status.find("\nThreads:\t1\n") != std::string::npos;
}

std::vector<uint32_t> listPids() {
  std::vector<uint32_t> pids;
  if (DIR *folder = opendir("/proc")) {
    while (const dirent *entry = readdir(folder))
      if (uint32_t pid = 0; std::from_chars(entry->d_name, std::strchr(entry->d_name, 0), pid).ec == std::errc())
        pids.push_back(pid);
    closedir(folder);
  }
  std::ranges::sort(pids);
  return pids;
}

} // namespace memreel::record
