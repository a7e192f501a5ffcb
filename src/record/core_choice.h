// Keeps the recorder off the cores on which the program runs.
#pragma once

#include "record/process_watch.h"

#include <chrono>
#include <sched.h>

namespace memreel::record {

/// In a virtual machine an idle core can look taken, so Linux wakes the recorder on the core of the thread that woke
/// it, and the two take turns there. Make this after starting the command, which would inherit the choice.
class CoreChoice {
public:
  CoreChoice();
  CoreChoice(const CoreChoice &) = delete;
  CoreChoice &operator=(const CoreChoice &) = delete;
  ~CoreChoice() { keepTo(allowed_); }

  /// Does nothing if it has looked a moment ago.
  void avoid(const ProcessWatch &processes);

private:
  void keepTo(const cpu_set_t &cores);

  cpu_set_t allowed_{};
  cpu_set_t chosen_{};
  std::chrono::steady_clock::time_point nextLook_;
};

} // namespace memreel::record
