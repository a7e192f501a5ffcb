#include "record/group_witness.h"

#include "record/proc_files.h"
#include "record/quiet_thread.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

namespace memreel::record {
namespace {

constexpr int kLongestAnswerMilliseconds = 2000;
constexpr const char *kName = "signal-witness";

struct Question {
  int signal;
  timespec patience;
};

/// A search for the recorder by name, as by pkill, must not find the child too: that would look like a group's signal.
void dropRecordersName() {
  prctl(PR_SET_NAME, kName);
  if (const size_t bytes = readProcFile(getpid(), "cmdline").size(); bytes > 0)
    std::strncpy(program_invocation_name, kName, bytes - 1);
}

[[noreturn]] void answerUntilClosed(int socket) {
  dropRecordersName();
  dup2(socket, 0);
  closefrom(1);
  for (Question question{}; read(0, &question, sizeof question) == sizeof question;) {
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, question.signal);
    const bool seen = sigtimedwait(&wanted, nullptr, &question.patience) == question.signal;
    send(0, &seen, sizeof seen, MSG_NOSIGNAL);
  }
  _exit(0);
}

} // namespace

GroupWitness::GroupWitness() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return;
  socket_ = support::Descriptor(ends[0]);
  const support::Descriptor childsEnd(ends[1]);
  const AllSignalsBlocked blocked;
  child_ = fork();
  if (child_ == 0)
    answerUntilClosed(childsEnd.number());
}

GroupWitness::~GroupWitness() {
  if (child_ > 0 && waitpid(child_, nullptr, WNOHANG) == 0) {
    kill(child_, SIGKILL);
    waitpid(child_, nullptr, 0);
  }
}

std::optional<bool> GroupWitness::hasSeen(int signal, std::chrono::milliseconds patience) {
  const Question question{signal, {0, std::chrono::nanoseconds(patience).count()}};
  pollfd answered{socket_.number(), POLLIN, 0};
  bool seen = false;
  if (send(socket_.number(), &question, sizeof question, MSG_NOSIGNAL) == sizeof question &&
      poll(&answered, 1, kLongestAnswerMilliseconds) == 1 && read(socket_.number(), &seen, sizeof seen) == sizeof seen)
    return seen;
  socket_ = support::Descriptor(); // a late answer would be taken for the next question's
  return std::nullopt;
}

} // namespace memreel::record
