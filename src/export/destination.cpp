#include "export/destination.h"

#include "cli/console.h"
#include "memreel/trace.h"

#include <cerrno>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <fmt/core.h>

namespace memreel::cli {
namespace {

constexpr int kPipeBytes = 1 << 20;

} // namespace

Destination::Destination(const std::optional<std::string> &path) : path_(path.value_or("")) {
  std::signal(SIGXFSZ, SIG_IGN); // so that a limit on file sizes is reported like a full disk
  if (path)
    file_.emplace(*path);
  fcntl(file_ ? file_->descriptor() : STDOUT_FILENO, F_SETPIPE_SZ, kPipeBytes); // fails for all but a pipe
}

void Destination::write(std::string_view text) {
  bytes_ += text.size();
  if (!file_)
    return print(text);
  while (!text.empty()) {
    if (const ssize_t count = ::write(file_->descriptor(), text.data(), text.size()); count >= 0)
      text.remove_prefix(count);
    else if (errno == EPIPE)
      _exit(0);
    else if (errno != EINTR)
      fail();
  }
}

uint64_t Destination::finish() {
  // A network file system may report a failed write only when a descriptor is closed.
  if (file_ && (close(dup(file_->descriptor())) != 0 || !file_->publish()))
    fail();
  return bytes_;
}

void Destination::fail() const {
  throw Error(
      fmt::format("cannot write {}: {}; make room, or choose another path with -o", path_, std::strerror(errno)));
}

} // namespace memreel::cli
