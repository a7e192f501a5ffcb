#include "record/signal_relay.h"

#include "record/quiet_thread.h"

#include <unistd.h>

namespace memreel::record {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// `timeout` and its like signal their child and then at once its group. Untraced, the two merge into one.
constexpr auto kMergedWithin = 50ms;

bool isInterruption(int signal) {
  return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

bool isIgnored(int signal) {
  struct sigaction action{};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

bool isFromKernel(const siginfo_t &info) { return info.si_code > 0; }

/// The recorder's own writes and its own use of the processor cause these.
bool concernsOnlyRecorder(const siginfo_t &info) {
  return isFromKernel(info) ? info.si_signo == SIGXCPU : info.si_pid == getpid();
}

} // namespace

// The signals are blocked and waited for, so that even those which the recorder was told to ignore arrive. The command
// inherits them as ignored, and may install a handler all the same.
SignalRelay::SignalRelay(GroupWitness &witness, std::function<void()> onSignal)
    : witness_(witness), onSignal_(std::move(onSignal)) {
  sigfillset(&relayed_);
  for (const int jobControl : {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT})
    sigdelset(&relayed_, jobControl);
  thread_ = startQuietThread([this] { relayUntilStopped(); });
  pthread_sigmask(SIG_BLOCK, &relayed_, &maskBefore_);
  const struct sigaction byDefault{}; // while SIGCHLD is ignored, no child can be waited for
  sigaction(SIGCHLD, &byDefault, &childActionBefore_);
}

SignalRelay::~SignalRelay() {
  stopping_ = true;
  mayRelay_.release();
  pthread_kill(thread_.native_handle(), SIGCHLD);
  thread_.join();
  for (const timespec noWait{}; sigtimedwait(&relayed_, nullptr, &noWait) > 0;) {
  }
  restoreHandling();
}

void SignalRelay::restoreHandling() const {
  sigaction(SIGCHLD, &childActionBefore_, nullptr);
  pthread_sigmask(SIG_SETMASK, &maskBefore_, nullptr);
}

void SignalRelay::passOnTo(const std::function<pid_t()> &start) {
  const std::scoped_lock lock(commandMutex_);
  sigpending(&beforeCommand_);
  command_ = start();
  mayRelay_.release();
}

void SignalRelay::stopPassingOn() {
  const std::scoped_lock lock(commandMutex_);
  command_ = 0;
}

void SignalRelay::relayUntilStopped() {
  mayRelay_.acquire();
  while (!stopping_) {
    siginfo_t info{};
    if (sigwaitinfo(&relayed_, &info) < 0)
      continue;
    if (isInterruption(info.si_signo) && !isIgnored(info.si_signo))
      interrupted_ = true;
    onSignal_();
    if (info.si_signo != SIGCHLD && !concernsOnlyRecorder(info))
      relay(info);
  }
}

void SignalRelay::relay(const siginfo_t &info) {
  const bool toGroup = wentToWholeGroup(info) && sigismember(&beforeCommand_, info.si_signo) == 0;
  sigdelset(&beforeCommand_, info.si_signo);
  const std::scoped_lock lock(commandMutex_);
  if (command_ == 0 || (!isFromKernel(info) && info.si_pid == command_) || (toGroup && getpgid(command_) == getpgrp()))
    return;
  if (info.si_code == SI_QUEUE)
    sigqueue(command_, info.si_signo, info.si_value);
  else
    kill(command_, info.si_signo);
}

bool SignalRelay::wentToWholeGroup(const siginfo_t &info) {
  if (info.si_code == SI_QUEUE)
    return false;
  const bool mayBeMerged = isInterruption(info.si_signo) || info.si_signo == SIGALRM || info.si_signo == SIGABRT;
  const bool followsOwnTwin = mayBeMerged && info.si_signo == lastToGroup_.si_signo &&
                              info.si_pid == lastToGroup_.si_pid && Clock::now() < lastToGroupAt_ + kMergedWithin;
  // Without a witness, only the terminal's signals are known to go to the group.
  if (!witness_.hasSeen(info.si_signo, mayBeMerged && !followsOwnTwin ? kMergedWithin : 0ms)
           .value_or(isFromKernel(info)))
    return followsOwnTwin;
  lastToGroup_ = info;
  lastToGroupAt_ = Clock::now();
  return true;
}

} // namespace memreel::record
