// failing-calls FIRST LAST ERRNO COMMAND...
//
// Runs a command, and makes those of the runtime's system calls fail whose numbers, counting from 0 in the order in
// which they are made, lie from FIRST to LAST. Prints how many it made, and exits as the command did. Only for x86-64.
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <set>
#include <string>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#if defined(__x86_64__)

namespace {

bool isInRuntime(pid_t thread, uint64_t address) {
  std::ifstream maps("/proc/" + std::to_string(thread) + "/maps");
  for (std::string line; std::getline(maps, line);)
    if (address < std::stoull(line.substr(line.find('-') + 1), nullptr, 16))
      return line.ends_with("/libmemreel-rt.so");
  return false;
}

class Saboteur {
public:
  Saboteur(long first, long last, long error) : first_(first), last_(last), error_(error) {}

  long calls() const { return calls_; }

  void atSystemCall(pid_t thread) {
    __ptrace_syscall_info call{};
    user_regs_struct registers{};
    ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof call, &call);
    ptrace(PTRACE_GETREGS, thread, nullptr, &registers);
    if (failing_.erase(thread) != 0)
      registers.rax = -error_;
    else if (call.op == PTRACE_SYSCALL_INFO_ENTRY && isInRuntime(thread, call.instruction_pointer) && mustFail(call))
      registers.orig_rax = -1, failing_.insert(thread);
    else
      return;
    ptrace(PTRACE_SETREGS, thread, nullptr, &registers);
  }

private:
  /// Nothing refuses to restore a signal mask that it has just let be set, or to end a process.
  bool mustFail(const __ptrace_syscall_info &call) {
    const bool restoresMask =
        call.entry.nr == SYS_rt_sigprocmask && call.entry.args[0] == SIG_SETMASK && call.entry.args[2] == 0;
    if (restoresMask || call.entry.nr == SYS_exit_group)
      return false;
    const long number = calls_++;
    return number >= first_ && number <= last_;
  }

  long first_;
  long last_;
  long error_;
  long calls_ = 0;
  std::set<pid_t> failing_;
};

} // namespace

int main(int argc, char **argv) {
  if (argc < 5)
    return 2;
  Saboteur saboteur(std::stol(argv[1]), std::stol(argv[2]), std::stol(argv[3]));
  const pid_t command = fork();
  if (command == 0) {
    ptrace(PTRACE_TRACEME);
    execv(argv[4], argv + 4);
    _exit(127);
  }
  waitpid(command, nullptr, 0);
  ptrace(PTRACE_SETOPTIONS, command, nullptr,
         PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL);
  ptrace(PTRACE_SYSCALL, command, nullptr, 0);
  int result = 0;
  int status = 0;
  for (pid_t thread = 0; (thread = waitpid(-1, &status, __WALL)) > 0;) {
    if (!WIFSTOPPED(status)) {
      if (thread == command)
        result = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
      continue;
    }
    const int signal = WSTOPSIG(status);
    if (signal == (SIGTRAP | 0x80))
      saboteur.atSystemCall(thread);
    ptrace(PTRACE_SYSCALL, thread, nullptr, (signal & 0x7f) == SIGTRAP || signal == SIGSTOP ? 0 : signal);
  }
  std::printf("%ld\n", saboteur.calls());
  return result;
}

#else

int main() { return 2; }

#endif
