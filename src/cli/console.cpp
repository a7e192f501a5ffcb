#include "cli/console.h"

#include "output/text.h"

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

namespace memreel::cli {
namespace {

using namespace std::chrono_literals;

constexpr const char *kClearLine = "\r\033[K";

std::atomic<bool> progressShown;

const char *takeProgress() { return progressShown.exchange(false) ? kClearLine : ""; }

std::string bar(uint64_t done, uint64_t total) {
  constexpr size_t kWidth = 30;
  const double share = std::min(1.0, static_cast<double>(done) / static_cast<double>(total));
  return fmt::format("[{:<{}}] {:.0f}%", std::string(static_cast<size_t>(share * kWidth), '#'), kWidth, 100 * share);
}

} // namespace

void print(std::string_view text) {
  while (!text.empty()) {
    ssize_t count = write(STDOUT_FILENO, text.data(), text.size());
    pollfd writable{STDOUT_FILENO, POLLOUT, 0};
    if (count >= 0)
      text.remove_prefix(count);
    else if (errno == EPIPE)
      _exit(0);
    else if (errno == EAGAIN)
      poll(&writable, 1, -1);
    else if (errno != EINTR)
      throw Error(fmt::format("cannot write the output: {}; send it somewhere else", std::strerror(errno)));
  }
}

void say(std::string_view message) {
  std::fputs(fmt::format("{}memreel: {}\n", takeProgress(), output::printable(message)).c_str(), stderr);
}

void warn(std::string_view message) { say(fmt::format("warning: {}", message)); }

void clearProgress() { std::fputs(takeProgress(), stderr); }

Progress::Progress(std::string label, uint64_t total)
    : label_(std::move(label)), total_(total), enabled_(isatty(STDERR_FILENO) != 0),
      nextShown_(std::chrono::steady_clock::now() + 500ms) {}

Progress::~Progress() { clearProgress(); }

void Progress::advance(uint64_t count) {
  if (!enabled_)
    return;
  std::scoped_lock lock(mutex_);
  done_ += count;
  auto now = std::chrono::steady_clock::now();
  if (now < nextShown_)
    return;
  nextShown_ = now + 100ms;
  const std::string amount = total_ == 0 ? output::grouped(done_) : bar(done_, total_);
  std::fputs(fmt::format("{}{}: {}", kClearLine, label_, amount).c_str(), stderr);
  progressShown = true;
}

} // namespace memreel::cli
