// Runs compilers that may crash or hang, leaving no core files and no processes behind.
#pragma once

#include "guard/host/text.h"

#include <chrono>
#include <functional>

namespace memreel::guard {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;

Deadline secondsFromNow(double seconds);
double secondsUntil(Deadline deadline);

struct RunOptions {
  Deadline deadline = Deadline::max();
  Words environment = {};          // NAME=value, on top of this process's.
  std::string input = "/dev/null"; // The file for standard input; empty for this process's own.
  bool symbolize = false;          // Names in a stack dump cost about a second.
  bool ownGroup = true;            // False where the caller's own group gets killed as a whole.
  std::function<void()> whileWaiting = nullptr;
};

struct Outcome {
  enum class End { Exited, Signalled, Stopped }; // Stopped: by the deadline or an interruption.
  End end = End::Stopped;
  int code = 0; // The exit status or the signal.
  std::string out;
  std::string err;
  double seconds = 0;

  bool succeeded() const { return end == End::Exited && code == 0; }
  bool stopped() const { return end == End::Stopped; }
};

// Throws Failure if the command cannot start.
Outcome run(const Words &command, const RunOptions &options = {});

// From now on SIGINT, SIGTERM and SIGHUP stop running commands, so that this process can tidy up.
void catchInterruptions();
// The signal that came, or 0.
int interruption();
void throwIfInterrupted();

} // namespace memreel::guard
