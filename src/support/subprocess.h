// Runs other programs. `run` waits for one and collects what it prints, `start` leaves the waiting to the caller, and
// `execute` replaces this process. All look the program up on the PATH, and none uses a shell.
//
//   const Outcome outcome = run({"rustc", "-vV"}, {.deadline = secondsFromNow(20)});
//   if (outcome.succeeded()) ... outcome.out ...
#pragma once

#include "memreel/trace.h"
#include "support/text.h"

#include <chrono>
#include <functional>
#include <sys/types.h>

namespace memreel::support {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;

Deadline secondsFromNow(double seconds);
double secondsUntil(Deadline deadline);

/// The program is missing, or cannot be executed. The message gives the cause, and leaves the next step to the catcher.
class CannotRun : public Error {
public:
  CannotRun(const std::string &program, int error);
  /// The value of errno.
  int error() const { return error_; }

private:
  int error_;
};

/// Starts `command` and returns its process id. Each entry of `environment` changes this process's environment for the
/// command: NAME=VALUE sets a variable and NAME removes one. `prepareChild` runs between fork and exec, so it may call
/// only async-signal-safe functions; if it returns false, errno is the cause. Throws CannotRun, or Error if fork fails.
pid_t start(const Words &command, const Words &environment, const std::function<bool()> &prepareChild);

/// Replaces this process by `command`, or throws an Error whose message ends in `nextStep`.
[[noreturn]] void execute(const Words &command, const std::string &nextStep);

struct RunOptions {
  Deadline deadline = Deadline::max();
  Words environment = {};          // As for `start`.
  std::string input = "/dev/null"; // The file for standard input; empty for this process's own.
  /// In a process group of its own, whatever the command starts is killed with it, but Ctrl-C reaches it only through
  /// `catchInterruptions`.
  bool ownGroup = true;
  std::function<void()> whileWaiting = nullptr;
};

struct Outcome {
  enum class End : uint8_t { Exited, Signalled, Stopped }; // Stopped: by the deadline or an interruption.
  End end = End::Stopped;
  int code = 0; // The exit status or the signal.
  std::string out;
  std::string err;
  double seconds = 0;

  bool succeeded() const { return end == End::Exited && code == 0; }
  bool stopped() const { return end == End::Stopped; }
};

/// Fit for commands that may crash or hang: it leaves no core file and no process behind. Throws as `start` does.
Outcome run(const Words &command, const RunOptions &options = {});

/// From now on SIGINT, SIGTERM and SIGHUP stop the commands of `run`, so that this process can tidy up.
void catchInterruptions();
/// The signal that came, or 0.
int interruption();
/// Throws Error if one came.
void throwIfInterrupted();

} // namespace memreel::support
