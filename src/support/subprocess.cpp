#include "support/subprocess.h"

#include "support/descriptor.h"

#include <algorithm>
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

namespace memreel::support {
namespace {

constexpr size_t kMostOutput = size_t{64} << 20;

std::atomic<int> caughtSignal = 0;

// Messages are joined without fmt, since loading that library would slow every start of the compiler wrappers.
Error cannotStart() {
  return Error(std::string("cannot start a process: ") + std::strerror(errno) + "; check `ulimit -a`");
}

class Pipe {
public:
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0)
      throw cannotStart();
    reader_ = Descriptor(ends[0]);
    writer_ = Descriptor(ends[1]);
  }

  /// Negative after the end of the data.
  int reader() const { return reader_.number(); }
  int writer() const { return writer_.number(); }
  void closeWriter() { writer_ = Descriptor(); }

  /// Keeps the newest output of a command that prints without end.
  void readInto(std::string &text) {
    std::array<char, 1 << 16> buffer;
    const ssize_t size = read(reader(), buffer.data(), buffer.size());
    if (size > 0)
      text.append(buffer.data(), size);
    else if (size == 0 || errno != EINTR)
      reader_ = Descriptor();
    if (text.size() > kMostOutput)
      text.erase(0, kMostOutput / 2);
  }

private:
  Descriptor reader_;
  Descriptor writer_;
};

std::vector<char *> pointersTo(const Words &words) {
  std::vector<char *> pointers;
  for (const std::string &word : words)
    pointers.push_back(const_cast<char *>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Words changedEnvironment(const Words &changes) {
  const auto nameOf = [](std::string_view entry) { return entry.substr(0, entry.find('=')); };
  Words variables = changes;
  std::erase_if(variables, [](const std::string &change) { return !contains(change, "="); });
  for (char **variable = environ; *variable; ++variable)
    if (std::ranges::count(changes, nameOf(*variable), nameOf) == 0)
      variables.emplace_back(*variable);
  return variables;
}

pid_t startCaptured(const Words &command, const RunOptions &options, Pipe &out, Pipe &err) {
  const pid_t child = start(command, options.environment, [&] {
    if (options.ownGroup)
      setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const rlimit noCore{0, 0};
    setrlimit(RLIMIT_CORE, &noCore);
    const int input = options.input.empty() ? STDIN_FILENO : open(options.input.c_str(), O_RDONLY);
    return input >= 0 && dup2(input, STDIN_FILENO) >= 0 && dup2(out.writer(), STDOUT_FILENO) >= 0 &&
           dup2(err.writer(), STDERR_FILENO) >= 0;
  });
  out.closeWriter();
  err.closeWriter();
  return child;
}

/// Returns whether anything was there to read.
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

CannotRun::CannotRun(const std::string &program, int error)
    : Error("cannot run " + program + ": " + std::strerror(error)), error_(error) {}

pid_t start(const Words &command, const Words &environment, const std::function<bool()> &prepareChild) {
  const Words variables = changedEnvironment(environment);
  const std::vector<char *> argv = pointersTo(command), envp = pointersTo(variables);
  Pipe failure; // A successful exec closes it unwritten.
  const pid_t child = fork();
  if (child < 0)
    throw cannotStart();
  if (child == 0) {
    if (prepareChild())
      execvpe(argv[0], argv.data(), envp.data());
    const char error = static_cast<char>(errno);
    _exit(write(failure.writer(), &error, 1) == 1 ? 127 : 126);
  }
  failure.closeWriter();
  std::string error;
  while (failure.reader() >= 0)
    failure.readInto(error);
  if (error.empty())
    return child;
  waitpid(child, nullptr, 0);
  throw CannotRun(command[0], static_cast<unsigned char>(error[0]));
}

void execute(const Words &command, const std::string &nextStep) {
  const std::vector<char *> argv = pointersTo(command);
  execvp(argv[0], argv.data());
  throw Error(CannotRun(command[0], errno).what() + ("; " + nextStep));
}

Outcome run(const Words &command, const RunOptions &options) {
  const auto mustStop = [&] { return interruption() != 0 || Clock::now() >= options.deadline; };
  Outcome outcome;
  if (mustStop())
    return outcome;
  // Orphans of the command become children of this process, which can then wait until they are gone.
  if (options.ownGroup)
    prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::signal(SIGCHLD, SIG_DFL); // While it is ignored, no child can be waited for.
  const Deadline started = Clock::now();
  Pipe out, err;
  const pid_t child = startCaptured(command, options, out, err);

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
}

int interruption() { return caughtSignal; }

void throwIfInterrupted() {
  if (interruption() != 0)
    throw Error("interrupted");
}

} // namespace memreel::support
