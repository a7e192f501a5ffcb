#include "record/proc_files.h"

#include "support/descriptor.h"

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
namespace {

std::vector<uint32_t> listNumbers(const std::string &path) {
  std::vector<uint32_t> numbers;
  if (DIR *folder = opendir(path.c_str())) {
    while (const dirent *entry = readdir(folder))
      if (uint32_t number = 0; std::from_chars(entry->d_name, std::strchr(entry->d_name, 0), number).ec == std::errc())
        numbers.push_back(number);
    closedir(folder);
  }
  std::ranges::sort(numbers);
  return numbers;
}

} // namespace

std::string readProcFile(uint32_t pid, const char *name) {
  support::Descriptor file(open(fmt::format("/proc/{}/{}", pid, name).c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 16384> piece;
  for (ssize_t count = 0; file && (count = read(file.number(), piece.data(), piece.size())) > 0;)
    text.append(piece.data(), count);
  return text;
}

uint32_t statusNumber(uint32_t pid, std::string_view field) {
  const std::string status = readProcFile(pid, "status");
  const std::string label = fmt::format("\n{}:\t", field);
  uint32_t number = 0;
  if (const size_t at = status.find(label); at != std::string::npos)
    std::from_chars(status.data() + at + label.size(), status.data() + status.size(), number);
  return number;
}

bool hasExited(uint32_t pid) {
  if (static_cast<pid_t>(pid) <= 0 || (kill(static_cast<pid_t>(pid), 0) != 0 && errno == ESRCH))
    return true;
  // The main thread is a zombie also while other threads run on.
  std::string status = readProcFile(pid, "status");
  return status.find("\nState:\tZ") != std::string::npos && status.find("\nThreads:\t1\n") != std::string::npos;
}

std::vector<uint32_t> listPids() { return listNumbers("/proc"); }

std::vector<uint32_t> listThreads(uint32_t pid) { return listNumbers(fmt::format("/proc/{}/task", pid)); }

std::optional<uint32_t> coreOfRunningThread(uint32_t pid, uint32_t thread) {
  constexpr int kSpacesBeforeCore = 37; // after the name, which may hold any character
  const std::string stat = readProcFile(pid, fmt::format("task/{}/stat", thread).c_str());
  size_t at = stat.rfind(')');
  if (at == std::string::npos || stat.compare(at, 3, ") R") != 0)
    return std::nullopt;
  for (int i = 0; i < kSpacesBeforeCore && at != std::string::npos; ++i)
    at = stat.find(' ', at + 1);
  uint32_t core = 0;
  if (at == std::string::npos || std::from_chars(&stat[at + 1], stat.data() + stat.size(), core).ec != std::errc())
    return std::nullopt;
  return core;
}

} // namespace memreel::record
