#include "record/command.h"

#include "support/subprocess.h"

#include <cerrno>
#include <cstring>
#include <fmt/core.h>
#include <sys/wait.h>

namespace memreel::record {
namespace {

StartError startError(const std::string &program, int error) {
  if (error != ENOENT)
    return {fmt::format("cannot run {}: {}; check that it is an executable file", program, std::strerror(error)), 126};
  bool isHere = program.find('/') == std::string::npos && access(program.c_str(), X_OK) == 0;
  return {fmt::format("cannot run {}: command not found; {}", program,
                      isHere ? "write ./" + program + " for the one in this folder" : "check its name and PATH"),
          127};
}

} // namespace

Command::Command(const std::vector<std::string> &arguments, const std::string &environmentEntry, SignalRelay &signals)
    : signals_(signals) {
  const auto prepareChild = [&signals] {
    signals.restoreHandling();
    return true;
  };
  try {
    signals.passOnTo([&] { return pid_ = support::start(arguments, {environmentEntry}, prepareChild); });
  } catch (const support::CannotRun &failure) {
    throw startError(arguments.front(), failure.error());
  }
}

std::optional<int> Command::exitStatus() {
  siginfo_t info{};
  if (!exitStatus_ && waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid == pid_) {
    signals_.stopPassingOn();
    waitpid(pid_, nullptr, 0);
    exitStatus_ = info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
  }
  return exitStatus_;
}

} // namespace memreel::record
