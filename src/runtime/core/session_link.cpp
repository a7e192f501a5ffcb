#include "runtime/core/session_link.h"

#include "runtime/core/memory.h"
#include "runtime/core/proc_lines.h"
#include "runtime/core/process.h"

#include <algorithm>
#include <cerrno>
#include <sys/auxv.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

extern "C" void *__libc_stack_end;

namespace memreel::runtime {
namespace {

using format::kGranule;

constexpr int kReadWrite = PROT_READ | PROT_WRITE;
constexpr size_t kHeaderBytes = format::roundToGranule(sizeof(format::Session));

// From kSessionVariable.
char entry[128];
const char *path;
uint64_t nonce;
uint64_t recorderFilters;

const char *programPath;

long keptFile; // or zero

/// Before the C library has started, as in .preinit_array, the environment is found behind the arguments.
char **environment() {
  if (environ)
    return environ;
  auto *initialStack = static_cast<char **>(__libc_stack_end);
  return initialStack + reinterpret_cast<uintptr_t>(initialStack[0]) + 2;
}

struct Status {
  uint32_t pid = 0;      // in the namespace that /proc shows
  uint32_t innerPid = 0; // in the process's own
  uint64_t filters = 0;
};

Status readStatus() {
  Status status;
  forEachLine("/proc/self/status", [&status](const char *line) {
    if (const char *pid = afterPrefix(line, "Pid:\t"))
      status.pid = status.innerPid = takeNumber(pid, 10);
    for (const char *pids = afterPrefix(line, "NSpid:\t"); pids && *pids != 0;)
      status.innerPid = takeNumber(pids, 10);
    if (const char *mode = afterPrefix(line, "Seccomp:\t"))
      status.filters = takeNumber(mode, 10) != 0;
    if (const char *count = afterPrefix(line, "Seccomp_filters:\t"))
      status.filters = takeNumber(count, 10);
  });
  return status;
}

/// The recorder may be long gone, and then its path or socket can lead to any file.
long keepIfSession(long file) {
  uint64_t found = 0;
  if (file < 0 || (systemCall(SYS_pread64, file, &found, sizeof found, 0) == sizeof found && found == nonce))
    return file;
  systemCall(SYS_close, file);
  return -ENOENT;
}

long openByPath() {
  return keepIfSession(systemCall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
}

/// Receives the file, and the pid by which the recorder knows this process.
long receiveSession(long socket, uint32_t &outerPid) {
  alignas(cmsghdr) uint8_t control[CMSG_SPACE(sizeof(int))];
  iovec text;
  text.iov_base = &outerPid;
  text.iov_len = sizeof outerPid;
  msghdr message;
  message.msg_name = nullptr;
  message.msg_namelen = 0;
  message.msg_iov = &text;
  message.msg_iovlen = 1;
  message.msg_control = control;
  message.msg_controllen = sizeof control;
  long result = 0;
  do
    result = systemCall(SYS_recvmsg, socket, &message, MSG_CMSG_CLOEXEC);
  while (result == -EINTR);
  const auto *rights = reinterpret_cast<const cmsghdr *>(control);
  if (result != sizeof outerPid || message.msg_controllen < CMSG_LEN(sizeof(int)) || rights->cmsg_type != SCM_RIGHTS)
    return -ENOENT;
  return *reinterpret_cast<const int *>(CMSG_DATA(rights));
}

/// Works as another user, in another PID namespace, and without /proc.
long openBySocket(uint32_t &outerPid) {
  const long socket = systemCall(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (socket < 0)
    return socket;
  sockaddr_un address;
  address.sun_family = AF_UNIX;
  const size_t bytes = offsetof(sockaddr_un, sun_path) + format::writeSocketName(address.sun_path, nonce, path);
  long result = 0;
  do
    result = systemCall(SYS_connect, socket, &address, bytes);
  while (result == -EINTR);
  uint32_t pid = 0;
  const long file = result == 0 ? keepIfSession(receiveSession(socket, pid)) : result;
  systemCall(SYS_close, socket);
  if (file >= 0)
    outerPid = pid;
  return file;
}

long openSession() {
  uint32_t outerPid = 0;
  const long file = openByPath();
  return file >= 0 ? file : openBySocket(outerPid);
}

/// If the path leads to the session, then /proc shows the recorder's PID namespace.
long openAndIdentify(const Status &status, ProcessIds &ids) {
  ids.own = status.innerPid;
  ids.outer = 0;
  const long file = status.pid != 0 ? openByPath() : -1;
  if (file < 0)
    return openBySocket(ids.outer);
  ids.outer = status.pid;
  return file;
}

long mapFromFile(long file, void *address, size_t bytes, size_t offset) {
  const long result = systemCall(SYS_mmap, address, bytes, kReadWrite, MAP_SHARED | MAP_FIXED, file, offset);
  if (!mappedOrNull(result))
    return result;
  treatAsOwn(address, bytes);
  return 0;
}

/// With an old size of zero, mremap maps the same file once more, from the same offset and at any length.
uint8_t *duplicate(uint8_t *shared, size_t bytes, void *fixedAt = nullptr) {
  return mappedOrNull(systemCall(SYS_mremap, shared, 0, bytes, MREMAP_MAYMOVE | (fixedAt ? MREMAP_FIXED : 0), fixedAt));
}

/// Maps two granules from `offset` on, with no descriptor or privilege. qemu refuses this. The way there is mapped for
/// a moment too, in as few steps as RLIMIT_AS allows.
uint8_t *mapWindow(size_t offset) {
  auto *header = reinterpret_cast<uint8_t *>(process.session);
  uint8_t *window = header;
  for (size_t step = offset; offset > 0 && window; offset -= step) {
    step = std::min(step, offset);
    uint8_t *stretch = nullptr;
    while (!(stretch = duplicate(window, step + 2 * kGranule)) && step > 16 * kGranule)
      step = format::roundToGranule(step / 4);
    if (window != header)
      systemCall(SYS_munmap, window, 2 * kGranule);
    if (stretch)
      systemCall(SYS_munmap, stretch, step);
    window = stretch ? stretch + step : nullptr;
  }
  return window;
}

/// The program may have closed the descriptor, and opened another file under its number.
bool isKeptFileSession() {
  // Touching a page beyond the end of a file would be fatal, but the sandbox may well forbid this way to check.
  char byte = 0;
  if (keptFile <= 0 || systemCall(SYS_pread64, keptFile, &byte, 1, 0) == 0)
    return false;
  uint8_t *page = mappedOrNull(systemCall(SYS_mmap, 0, 1, PROT_READ, MAP_SHARED, keptFile, 0));
  const bool same = page && reinterpret_cast<format::Session *>(page)->settings.nonce == nonce;
  if (page)
    systemCall(SYS_munmap, page, 1);
  return same;
}

} // namespace

bool findRecorder() {
  const char *value = nullptr;
  char **variable = environment();
  for (; *variable && !value; ++variable)
    if (const char *rest = afterPrefix(*variable, format::kSessionVariable); rest && *rest == '=')
      value = rest + 1;
  if (!value)
    return false;
  static bool isSecure;
  withVectorsSaved([] {
    isSecure = getauxval(AT_SECURE) != 0;
    process.pageBytes = getauxval(AT_PAGESZ);
    programPath = reinterpret_cast<const char *>(getauxval(AT_EXECFN));
  });
  const char *text = variable[-1];
  copyText(entry, text);
  path = entry + (value - text);
  const auto key = takeNumber<__uint128_t>(path, 16);
  nonce = static_cast<uint64_t>(key);
  recorderFilters = static_cast<uint64_t>(key >> 64);
  return !isSecure;
}

const char *sessionEnvironmentEntry() { return entry; }

format::Session *joinSession(ProcessIds &ids) {
  const Status status = readStatus();
  if (status.filters > recorderFilters)
    allowOnlyLoaderCalls();
  const long file = openAndIdentify(status, ids);
  if (file < 0)
    return nullptr;
  format::SessionSettings &settings = process.settings;
  format::Session *session = nullptr;
  const bool hasSettings = systemCall(SYS_pread64, file, &settings, sizeof settings, 0) == sizeof settings;
  forbidCalls(settings.forbiddenCalls);
  if (uint8_t *header = hasSettings ? mapPrivate(kHeaderBytes) : nullptr;
      header && mapFromFile(file, header, kHeaderBytes, 0) == 0)
    session = reinterpret_cast<format::Session *>(header);
  if (!session) {
    constexpr uint32_t kOnce = 1;
    systemCall(SYS_pwrite64, file, &kOnce, sizeof kOnce, offsetof(format::Session, unmappedPrograms));
  } else if (settings.version != format::kSessionVersion) {
    ++session->incompatiblePrograms;
    session = nullptr;
  } else {
    session->launchBalance -= format::launchKey(programPath);
  }
  systemCall(SYS_close, file);
  return session;
}

ProcessIds askForProcessIds() {
  ProcessIds ids;
  if (const long file = openAndIdentify(readStatus(), ids); file >= 0)
    systemCall(SYS_close, file);
  return ids;
}

bool canReachRecorder() {
  const long file = openSession();
  if (file >= 0)
    systemCall(SYS_close, file);
  return file >= 0;
}

void keepSessionOpen() {
  // Far above the numbers that the program expects its own files to get.
  constexpr int kLowestNumber = 1000;
  if (const long file = isKeptFileSession() ? -1 : openSession(); file >= 0) {
    keptFile = systemCall(SYS_fcntl, file, F_DUPFD_CLOEXEC, kLowestNumber);
    systemCall(SYS_close, file);
  }
}

long mapSlot(uint32_t index, void *state, void *ring) {
  const size_t offset = format::slotOffset(index, process.settings.buffersPerSlot);
  const size_t ringBytes = format::slotAreaBytes(process.settings.buffersPerSlot) - kGranule;
  if (uint8_t *window = mapWindow(offset)) {
    const bool mapped = duplicate(window + kGranule, ringBytes, ring) && duplicate(window, kGranule, state);
    systemCall(SYS_munmap, window, 2 * kGranule);
    if (mapped)
      return 0;
  }
  const bool kept = isKeptFileSession();
  const long file = kept ? keptFile : openSession();
  if (file < 0)
    return file;
  long result = mapFromFile(file, ring, ringBytes, offset + kGranule);
  if (result == 0)
    result = mapFromFile(file, state, kGranule, offset);
  if (!kept)
    systemCall(SYS_close, file);
  return result;
}

} // namespace memreel::runtime
