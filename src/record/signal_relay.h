// Passes the signals that are sent to the recorder on to the command, so that each arrives once, as it would untraced.
#pragma once

#include "record/group_witness.h"

#include <atomic>
#include <csignal>
#include <functional>
#include <mutex>
#include <semaphore>
#include <thread>

namespace memreel::record {

/// While it lives, no signal that can be caught ends the recorder. At most one may exist at a time.
class SignalRelay {
public:
  /// `onSignal` is called, on another thread, after each signal. The command's end is one.
  SignalRelay(GroupWitness &witness, std::function<void()> onSignal);
  SignalRelay(const SignalRelay &) = delete;
  SignalRelay &operator=(const SignalRelay &) = delete;
  ~SignalRelay();

  /// Gives the calling thread the signal handling that the recorder was started with. Safe between fork and exec.
  void restoreHandling() const;
  /// Calls `start` for the command's pid. Until then, signals wait.
  void passOnTo(const std::function<pid_t()> &start);
  /// Call before the command is reaped, after which another process may be given its pid.
  void stopPassingOn();
  /// Whether Ctrl-C or its like has come since the last call.
  bool takeInterruption() { return interrupted_.exchange(false); }

private:
  void relayUntilStopped();
  void relay(const siginfo_t &info);
  bool wentToWholeGroup(const siginfo_t &info);

  GroupWitness &witness_;
  std::function<void()> onSignal_;
  sigset_t relayed_{};
  sigset_t maskBefore_{};
  struct sigaction childActionBefore_{};
  sigset_t beforeCommand_{}; // came before the command was in the group
  std::counting_semaphore<> mayRelay_{0};
  std::mutex commandMutex_;
  pid_t command_ = 0;
  std::atomic<bool> interrupted_ = false;
  std::atomic<bool> stopping_ = false;
  siginfo_t lastToGroup_{};
  std::chrono::steady_clock::time_point lastToGroupAt_;
  std::thread thread_;
};

} // namespace memreel::record
