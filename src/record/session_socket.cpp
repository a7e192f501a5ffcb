#include "record/session_socket.h"

#include "record/proc_files.h"
#include "record/quiet_thread.h"

#include <array>
#include <cerrno>
#include <cstring>
#include <sys/socket.h>
#include <sys/un.h>

namespace memreel::record {
namespace {

constexpr int kMaxAncestors = 256;
/// After accept has failed for want of descriptors or memory.
constexpr std::chrono::milliseconds kRetryAfter(10);

} // namespace

SessionSocket::SessionSocket(const std::string &name, int memory, std::string memoryName)
    : memory_(memory), memoryName_(std::move(memoryName)), listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_un address{AF_UNIX, {}};
  const size_t bytes = offsetof(sockaddr_un, sun_path) + name.copy(address.sun_path, sizeof address.sun_path);
  if (bind(listener_.number(), reinterpret_cast<const sockaddr *>(&address), bytes) != 0 ||
      listen(listener_.number(), SOMAXCONN) != 0)
    return;
  thread_ = startQuietThread([this] {
    while (true) {
      if (const support::Descriptor connection(accept4(listener_.number(), nullptr, nullptr, SOCK_CLOEXEC)); connection)
        answer(connection.number());
      else if (errno == EINVAL) // it has been shut down
        return;
      else
        std::this_thread::sleep_for(kRetryAfter);
    }
  });
}

SessionSocket::~SessionSocket() {
  shutdown(listener_.number(), SHUT_RDWR);
  if (thread_.joinable())
    thread_.join();
}

bool SessionSocket::isUnderCommand(uint32_t pid) const {
  for (int steps = 0; pid > 0 && steps < kMaxAncestors; ++steps, pid = statusNumber(pid, "PPid"))
    if (pid == static_cast<uint32_t>(getpid()) || readProcFile(pid, "maps").find(memoryName_) != std::string::npos)
      return true;
  return false;
}

void SessionSocket::answer(int connection) const {
  ucred peer{};
  socklen_t bytes = sizeof peer;
  if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &bytes) != 0 || peer.pid <= 0 ||
      (peer.uid != geteuid() && !isUnderCommand(peer.pid)))
    return;
  iovec text{&peer.pid, sizeof peer.pid};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof memory_)> control{};
  msghdr message{};
  message.msg_iov = &text;
  message.msg_iovlen = 1;
  message.msg_control = control.data();
  message.msg_controllen = control.size();
  cmsghdr *rights = CMSG_FIRSTHDR(&message);
  rights->cmsg_len = CMSG_LEN(sizeof memory_);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), &memory_, sizeof memory_);
  sendmsg(connection, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

} // namespace memreel::record
