#include "export/destination.h"

#include <csignal>
#include <fcntl.h>

namespace memreel::exporting {
namespace {

constexpr int kPipeBytes = 1 << 20;

} // namespace

Destination::Destination(const std::optional<std::string> &path, std::function<void(std::string_view)> print)
    : print_(std::move(print)) {
  std::signal(SIGXFSZ, SIG_IGN); // so that a limit on file sizes is reported like a full disk
  if (path)
    file_.emplace(*path);
  fcntl(file_ ? file_->descriptor() : STDOUT_FILENO, F_SETPIPE_SZ, kPipeBytes); // fails for all but a pipe
}

void Destination::write(std::string_view text) {
  bytes_ += text.size();
  file_ ? file_->write(text) : print_(text);
}

uint64_t Destination::finish() {
  if (file_)
    file_->finish();
  return bytes_;
}

} // namespace memreel::exporting
