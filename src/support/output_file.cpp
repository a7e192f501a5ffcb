#include "support/output_file.h"

#include "memreel/trace.h"
#include "support/random.h"
#include "support/text.h"

#include <cerrno>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <fmt/core.h>
#include <sys/stat.h>

namespace memreel::support {
namespace {

constexpr mode_t kOwnerOnly = 0600;
constexpr mode_t kEveryone = 0666;
constexpr int kMaxLinks = 40;

Error unwritable(const std::string &path, int error) {
  const bool isFull = error == ENOSPC || error == EDQUOT || error == EFBIG;
  return Error(fmt::format("cannot write {}: {}; {}choose another path with -o", visible(path), std::strerror(error),
                           isFull ? "make room, or " : ""));
}

/// Unlike realpath, also follows a link to a file that does not exist yet.
std::filesystem::path followLinks(const std::string &path) {
  std::error_code error;
  std::filesystem::path target = std::filesystem::absolute(path, error);
  for (int links = 0; links < kMaxLinks && std::filesystem::is_symlink(target, error); ++links)
    target = target.parent_path() / std::filesystem::read_symlink(target, error);
  return target;
}

/// If the group cannot be kept, neither are its rights, which would pass to another group.
void copyRights(const struct stat &earlier, int descriptor) {
  const bool keepsGroup = fchown(descriptor, earlier.st_uid, earlier.st_gid) == 0 ||
                          fchown(descriptor, static_cast<uid_t>(-1), earlier.st_gid) == 0;
  fchmod(descriptor, earlier.st_mode & (S_IRWXU | S_IRWXO | (keepsGroup ? S_IRWXG : 0)));
}

} // namespace

OutputFile::OutputFile(const std::string &path, Readers readers) : path_(path) {
  struct stat status{};
  const bool replaces = stat(path.c_str(), &status) == 0;
  if (replaces) {
    regular_ = S_ISREG(status.st_mode);
    if (!regular_) {
      descriptor_ = Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY));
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
  const mode_t mode = readers == Readers::Usual && !replaces ? kEveryone : kOwnerOnly;
  // A file with no name is not left behind if the recorder is killed. Not every file system has them.
  int number = open(target.parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
  if (number < 0) {
    number = open(stagingPath_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
    named_ = true;
  }
  if (number < 0)
    throw unwritable(path, errno);
  descriptor_ = Descriptor(number);
  if (readers == Readers::Usual && replaces)
    copyRights(status, number);
}

OutputFile::~OutputFile() {
  if (named_ && !published_)
    unlink(stagingPath_.c_str());
}

std::string OutputFile::pathForReading() const { return fmt::format("/proc/self/fd/{}", descriptor()); }

void OutputFile::write(std::string_view bytes) {
  std::signal(SIGXFSZ, SIG_IGN);
  while (!bytes.empty()) {
    if (const ssize_t count = ::write(descriptor(), bytes.data(), bytes.size()); count >= 0)
      bytes.remove_prefix(count);
    else if (errno == EPIPE)
      _exit(0);
    else if (errno != EINTR)
      throw unwritable(path_, errno);
  }
}

void OutputFile::finish() {
  // A network file system may report a failed write only when a descriptor is closed.
  if (close(dup(descriptor())) != 0 || !publish())
    throw unwritable(path_, errno);
}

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

void writeFile(const std::string &path, std::string_view contents) {
  OutputFile file(path, OutputFile::Readers::Usual);
  file.write(contents);
  file.finish();
}

} // namespace memreel::support
