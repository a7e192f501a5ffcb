// What the steps of a triage share.
#pragma once

#include "guard/host/worker.h"
#include "guard/triage/reproducer.h"

namespace memreel::guard {

class Session {
public:
  explicit Session(double timeout) : started_(Clock::now()), deadline_(secondsFromNow(timeout)) {}

  const TemporaryFolder &scratch() const { return scratch_; }
  Deadline deadline() const { return deadline_; }
  bool isOver() const { return interruption() != 0 || Clock::now() >= deadline_; }

  // Prints a line of progress.
  void say(const std::string &line);
  // Runs a command until the deadline at most, with its temporary files in the scratch folder. Repeats the last
  // line of progress now and then.
  Outcome run(const Words &command, RunOptions options = {});

  // The worker of the compiler's own version, or else the oldest that reads `file`.
  std::optional<Worker> workerFor(const Compiler &compiler, const Path &file) const;

private:
  TemporaryFolder scratch_;
  Deadline started_;
  Deadline deadline_;
  std::string lastLine_;
  Deadline nextReminder_ = Deadline::max();
};

// A crash that a file of IR brings about.
struct Capture {
  Reproducer reproducer;
  Path ir;
  Crash crash;
  double seconds = 0;           // That one run takes.
  std::string firstOutput = {}; // What the user's own command printed as it crashed.

  // A run that takes much longer than the first has hung.
  double patience() const { return 10 + 5 * seconds; }
};

} // namespace memreel::guard
