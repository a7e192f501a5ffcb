// Results go to standard output; all else goes to standard error.
#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>

namespace memreel::cli {

/// Unbuffered. If the reader has gone, as `head` does, ends the program quietly. Throws Error on other failures.
void print(std::string_view text);
/// One line, after the program's name.
void say(std::string_view message);
void warn(std::string_view message);
/// Before printing results that may go to the terminal on which progress shows.
void clearProgress();

/// A line that shows how long work is going, if standard error is a terminal. Any thread may advance it.
class Progress {
public:
  /// With a total it shows a bar, and without one the count.
  explicit Progress(std::string label, uint64_t total = 0);
  ~Progress();

  void advance(uint64_t count);

private:
  std::string label_;
  uint64_t total_;
  bool enabled_;
  std::mutex mutex_;
  uint64_t done_ = 0;
  std::chrono::steady_clock::time_point nextShown_;
};

} // namespace memreel::cli
