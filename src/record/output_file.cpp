#include "record/output_file.h"

#include "memreel/trace.h"

#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <fmt/core.h>
#include <sys/random.h>
#include <sys/stat.h>

namespace memreel::record {
namespace {

constexpr mode_t kOwnerOnly = 0600;
constexpr int kMaxLinks = 40;

Error unwritable(const std::string &path, int error) {
  return Error(fmt::format("cannot write {}: {}; choose another path with -o", path, std::strerror(error)));
}

/// Unlike realpath, also follows a link to a file that does not exist yet.
std::filesystem::path followLinks(const std::string &path) {
  std::error_code error;
  std::filesystem::path target = std::filesystem::absolute(path, error);
  for (int links = 0; links < kMaxLinks && std::filesystem::is_symlink(target, error); ++links)
    target = target.parent_path() / std::filesystem::read_symlink(target, error);
  return target;
}

} // namespace

uint64_t randomNumber() {
  uint64_t number = 0;
  if (getentropy(&number, sizeof number) != 0)
    throw Error(fmt::format("the kernel gives no random numbers: {}; allow getrandom", std::strerror(errno)));
  return number;
}

OutputFile::OutputFile(const std::string &path) {
  struct stat status{};
  if (stat(path.c_str(), &status) == 0) {
    regular_ = S_ISREG(status.st_mode);
    if (!regular_) {
      descriptor_ = format::Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY));
      if (!descriptor_)
        throw unwritable(path, errno);
      return;
    }
    if (access(path.c_str(), W_OK) != 0)
      throw unwritable(path, errno);
  } else if (errno != ENOENT || path.empty()) {
    throw unwritable(path, errno);
  }

  std::filesystem::path target = followLinks(path);
  target_ = target;
  stagingPath_ = target.parent_path() / fmt::format(".memreel-{:016x}", randomNumber());
  // A file with no name is not left behind if the recorder is killed. Not every file system has them.
  int number = open(target.parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, kOwnerOnly);
  if (number < 0) {
    number = open(stagingPath_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, kOwnerOnly);
    named_ = true;
  }
  if (number < 0)
    throw unwritable(path, errno);
  descriptor_ = format::Descriptor(number);
}

OutputFile::~OutputFile() {
  if (named_ && !published_)
    unlink(stagingPath_.c_str());
}

std::string OutputFile::pathForReading() const { return fmt::format("/proc/self/fd/{}", descriptor()); }

bool OutputFile::publish() {
  if (regular_ && !published_) {
    if (!named_ && linkat(AT_FDCWD, pathForReading().c_str(), AT_FDCWD, stagingPath_.c_str(), AT_SYMLINK_FOLLOW) != 0)
      return false;
    named_ = true;
    if (rename(stagingPath_.c_str(), target_.c_str()) != 0)
      return false;
  }
  published_ = true;
  return true;
}

} // namespace memreel::record
