#include "guard/host/process.h"

#include "guard/host/errors.h"

#include <fmt/core.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace memreel::guard {
namespace {

constexpr size_t kMostOutput = size_t{64} << 20;

std::atomic<int> caughtSignal = 0;

class Pipe {
public:
  Pipe() {
    if (pipe2(ends_.data(), O_CLOEXEC) != 0)
      throw Failure(fmt::format("cannot create a pipe: {}", std::strerror(errno)));
  }
  ~Pipe() {
    closeEnd(0);
    closeEnd(1);
  }
  Pipe(const Pipe &) = delete;
  Pipe &operator=(const Pipe &) = delete;

  int reader() const { return ends_[0]; } // Negative after the end of the data.
  int writer() const { return ends_[1]; }
  void closeWriter() { closeEnd(1); }

  // Keeps the newest output of a command that prints without end.
  void readInto(std::string &text) {
    std::array<char, 1 << 16> buffer;
    const ssize_t size = read(reader(), buffer.data(), buffer.size());
    if (size > 0)
      text.append(buffer.data(), size);
    else if (size == 0 || errno != EINTR)
      closeEnd(0);
    if (text.size() > kMostOutput)
      text.erase(0, kMostOutput / 2);
  }

private:
  void closeEnd(int end) {
    if (ends_[end] >= 0)
      close(ends_[end]);
    ends_[end] = -1;
  }
  std::array<int, 2> ends_{};
};

std::vector<char *> pointersTo(const Words &words) {
  std::vector<char *> pointers;
  for (const std::string &word : words)
    pointers.push_back(const_cast<char *>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Words environmentFor(const RunOptions &options) {
  Words variables = options.environment;
  if (!options.symbolize)
    variables.emplace_back("LLVM_DISABLE_SYMBOLIZATION=1");
  const size_t overrides = variables.size();
  for (char **variable = environ; *variable; ++variable) {
    const std::string_view name(*variable, std::strcspn(*variable, "=") + 1);
    if (std::none_of(variables.begin(), variables.begin() + overrides,
                     [&](const std::string &set) { return set.starts_with(name); }))
      variables.emplace_back(*variable);
  }
  return variables;
}

pid_t start(const Words &command, const RunOptions &options, Pipe &out, Pipe &err) {
  const Words environment = environmentFor(options);
  const std::vector<char *> arguments = pointersTo(command), variables = pointersTo(environment);
  Pipe problem;
  const pid_t child = fork();
  if (child < 0)
    throw Failure(fmt::format("cannot start {}: {}", command[0], std::strerror(errno)));
  if (child == 0) {
    if (options.ownGroup)
      setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const rlimit noCore{0, 0};
    setrlimit(RLIMIT_CORE, &noCore);
    const int input = options.input.empty() ? 0 : open(options.input.c_str(), O_RDONLY);
    if (input >= 0 && dup2(input, 0) >= 0 && dup2(out.writer(), 1) >= 0 && dup2(err.writer(), 2) >= 0)
      execvpe(arguments[0], arguments.data(), variables.data());
    const char error = static_cast<char>(errno);
    _exit(write(problem.writer(), &error, 1) == 1 ? 127 : 126);
  }
  for (Pipe *pipe : {&out, &err, &problem})
    pipe->closeWriter();
  std::string error;
  while (problem.reader() >= 0)
    problem.readInto(error);
  if (!error.empty()) {
    waitpid(child, nullptr, 0);
    throw Failure(fmt::format("cannot run {}: {}", command[0], std::strerror(static_cast<unsigned char>(error[0]))));
  }
  return child;
}

// Returns whether anything was there to read.
bool collectOutput(Pipe &out, Pipe &err, Outcome &outcome, int milliseconds) {
  std::array<pollfd, 2> pipes{{{out.reader(), POLLIN, 0}, {err.reader(), POLLIN, 0}}};
  if (poll(pipes.data(), pipes.size(), milliseconds) <= 0)
    return false;
  if (pipes[0].revents)
    out.readInto(outcome.out);
  if (pipes[1].revents)
    err.readInto(outcome.err);
  return true;
}

} // namespace

Deadline secondsFromNow(double seconds) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

double secondsUntil(Deadline deadline) { return std::chrono::duration<double>(deadline - Clock::now()).count(); }

Outcome run(const Words &command, const RunOptions &options) {
  const auto mustStop = [&] { return interruption() != 0 || Clock::now() >= options.deadline; };
  Outcome outcome;
  if (mustStop())
    return outcome;
  // Orphans of the command become children of this process, which can then wait until they are gone.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const Deadline started = Clock::now();
  Pipe out, err;
  const pid_t child = start(command, options, out, err);

  // The child is not reaped yet, so that its number still names its group below.
  siginfo_t status{};
  while (waitid(P_PID, child, &status, WEXITED | WNOHANG | WNOWAIT) == 0 && status.si_pid == 0 && !mustStop()) {
    collectOutput(out, err, outcome, out.reader() < 0 && err.reader() < 0 ? 1 : 50);
    if (options.whileWaiting)
      options.whileWaiting();
  }
  if (status.si_pid != 0) {
    outcome.end = status.si_code == CLD_EXITED ? Outcome::End::Exited : Outcome::End::Signalled;
    outcome.code = status.si_status;
  }
  const pid_t everyone = options.ownGroup ? -child : child;
  kill(everyone, SIGKILL);
  while (waitpid(everyone, nullptr, 0) > 0 || errno == EINTR) {
  }
  for (int rest = 0; rest < 32 && collectOutput(out, err, outcome, 0); ++rest) {
  }
  outcome.seconds = -secondsUntil(started);
  return outcome;
}

void catchInterruptions() {
  struct sigaction action{};
  action.sa_handler = [](int signal) { caughtSignal = signal; };
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited{};
    if (sigaction(signal, nullptr, &inherited) == 0 && inherited.sa_handler != SIG_IGN) // As under nohup.
      sigaction(signal, &action, nullptr);
  }
  std::signal(SIGCHLD, SIG_DFL);
}

int interruption() { return caughtSignal; }

void throwIfInterrupted() {
  if (interruption() != 0)
    throw Failure("interrupted", 128 + interruption());
}

} // namespace memreel::guard
