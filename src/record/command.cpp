#include "record/command.h"

#include "support/descriptor.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>

namespace memreel::record {
namespace {

constexpr std::array kInterruptions = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
constexpr std::array kOnlyPassedOn = {SIGUSR1, SIGUSR2};
/// Caught, so that they come as failed writes.
constexpr std::array kWriteFailures = {SIGPIPE, SIGXFSZ};

// Shared with the handler.
std::atomic<pid_t> runningCommand;
std::atomic<std::atomic<uint32_t> *> doorbellToRing;
std::atomic<bool> interrupted;

template <class List>
bool contains(const List &signals, int signal) {
  return std::find(signals.begin(), signals.end(), signal) != signals.end();
}

void onSignal(int signal, siginfo_t *info, void * /*context*/) {
  int savedErrno = errno;
  if (contains(kInterruptions, signal))
    interrupted = true;
  // The terminal sends its signals to the command too. Those from a process may have been meant for it.
  pid_t command = runningCommand;
  if (signal != SIGCHLD && !contains(kWriteFailures, signal) && command > 0 && info->si_code <= 0 &&
      info->si_pid != command)
    kill(command, signal);
  ++*doorbellToRing.load();
  errno = savedErrno;
}

std::vector<char *> pointersTo(const std::vector<std::string> &strings) {
  std::vector<char *> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string &string : strings)
    pointers.push_back(const_cast<char *>(string.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

StartError startError(const std::string &program, int error) {
  if (error != ENOENT)
    return {fmt::format("cannot run {}: {}; check that it is an executable file", program, std::strerror(error)), 126};
  bool isHere = program.find('/') == std::string::npos && access(program.c_str(), X_OK) == 0;
  return {fmt::format("cannot run {}: command not found; {}", program,
                      isHere ? "write ./" + program + " for the one in this folder" : "check its name and PATH"),
          127};
}

} // namespace

Command::Command(const std::vector<std::string> &arguments, const std::string &environmentEntry,
                 std::atomic<uint32_t> &doorbell) {
  doorbellToRing = &doorbell;
  interrupted = false;
  struct sigaction handler{};
  handler.sa_sigaction = onSignal;
  handler.sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP;
  sigfillset(&handler.sa_mask);
  sigset_t mask;
  sigprocmask(SIG_SETMASK, &handler.sa_mask, &mask);
  for (int signal = 1; signal < SIGSYS; ++signal) {
    struct sigaction earlier{};
    sigaction(signal, nullptr, &earlier);
    bool wanted =
        contains(kInterruptions, signal) || contains(kOnlyPassedOn, signal) || contains(kWriteFailures, signal);
    if (signal == SIGCHLD || (wanted && earlier.sa_handler != SIG_IGN)) {
      earlierHandlers_.emplace_back(signal, earlier);
      sigaction(signal, &handler, nullptr);
    }
  }
  try {
    start(arguments, environmentEntry, mask);
  } catch (...) {
    restoreHandlers();
    sigprocmask(SIG_SETMASK, &mask, nullptr);
    throw;
  }
  sigdelset(&mask, SIGCHLD);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
}

Command::~Command() { restoreHandlers(); }

void Command::restoreHandlers() const {
  for (const auto &[signal, handler] : earlierHandlers_)
    sigaction(signal, &handler, nullptr);
}

void Command::start(const std::vector<std::string> &arguments, const std::string &environmentEntry,
                    const sigset_t &mask) {
  std::vector<char *> argv = pointersTo(arguments);
  std::array<int, 2> ends{-1, -1};
  pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  support::Descriptor failure(ends[0]);
  if (support::Descriptor report(ends[1]); child == 0) {
    restoreHandlers();
    sigprocmask(SIG_SETMASK, &mask, nullptr);
    putenv(const_cast<char *>(environmentEntry.c_str()));
    execvp(argv[0], argv.data());
    int error = errno;
    _exit(write(report.number(), &error, sizeof error) < 0 ? 125 : 127);
  }
  if (child < 0)
    throw Error(fmt::format("cannot start a process: {}; check `ulimit -a`", std::strerror(errno)));
  if (int error = 0; read(failure.number(), &error, sizeof error) == sizeof error) {
    waitpid(child, nullptr, 0);
    throw startError(arguments.front(), error);
  }
  runningCommand = child;
}

std::optional<int> Command::exitStatus() {
  siginfo_t info{};
  pid_t child = runningCommand;
  // It is reaped only after the handler has forgotten its pid, which another process may then be given.
  if (!exitStatus_ && waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid == child) {
    runningCommand = 0;
    waitpid(child, nullptr, 0);
    exitStatus_ = info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
  }
  return exitStatus_;
}

bool Command::takeInterruption() { return interrupted.exchange(false); }

} // namespace memreel::record
