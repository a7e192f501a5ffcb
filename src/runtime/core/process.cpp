#include "runtime/core/process.h"

#include "runtime/core/definitions.h"
#include "runtime/core/fork.h"
#include "runtime/core/ordering.h"
#include "runtime/core/registry.h"
#include "runtime/core/system.h"
#include "runtime/core/thread.h"

#include <cerrno>
#include <fcntl.h>
#include <sys/auxv.h>
#include <unistd.h>

extern "C" void *__libc_stack_end;

namespace memreel::runtime {

constinit Process process;

namespace {

char sessionPath[128];

/// Before the C library has started, as in .preinit_array, the environment is found behind the arguments.
char **environment() {
  if (environ)
    return environ;
  auto *initialStack = static_cast<char **>(__libc_stack_end);
  return initialStack + reinterpret_cast<uintptr_t>(initialStack[0]) + 2;
}

const char *sessionVariable() {
  for (char **entry = environment(); *entry; ++entry) {
    const char *text = *entry;
    const char *name = format::kSessionVariable;
    for (; *name != 0 && *name == *text; ++name)
      ++text;
    if (*name == 0 && *text == '=')
      return text + 1;
  }
  return nullptr;
}

/// Keeps the path and returns the nonce.
uint64_t parseSessionVariable(const char *text) {
  uint64_t nonce = 0;
  for (; *text != 0 && *text != ':'; ++text)
    nonce = nonce << 4 | (*text <= '9' ? *text - '0' : (*text | 0x20) - 'a' + 10);
  if (*text == ':')
    for (size_t i = 0; text[i + 1] != 0 && i + 1 < sizeof sessionPath; ++i)
      sessionPath[i] = text[i + 1];
  return nonce;
}

/// The path names a descriptor of a process that may be long gone, so it could be any file.
long openSession(uint64_t nonce) {
  const long file = systemCall(SYS_openat, AT_FDCWD, sessionPath, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
  uint64_t found = 0;
  if (file < 0 || (systemCall(SYS_pread64, file, &found, sizeof found, 0) == sizeof found && found == nonce))
    return file;
  systemCall(SYS_close, file);
  return -1;
}

format::Session *mapSession() {
  const char *variable = sessionVariable();
  const long file = variable ? openSession(parseSessionVariable(variable)) : -1;
  if (file < 0)
    return nullptr;
  const auto map = [file](long bytes) {
    return reinterpret_cast<format::Session *>(
        mappedOrNull(systemCall(SYS_mmap, 0, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, file, 0)));
  };
  const long bytes = systemCall(SYS_lseek, file, 0, SEEK_END);
  format::Session *session = map(bytes);
  if (!session) {
    if (format::Session *header = map(sizeof(format::Session)))
      ++header->lostStreams;
  } else if (session->version != format::kSessionVersion) {
    ++session->incompatiblePrograms;
    session = nullptr;
  } else {
    systemCall(SYS_madvise, session, bytes, MADV_DONTDUMP);
  }
  systemCall(SYS_close, file);
  return session;
}

void takeIdentity() {
  process.pid = systemCall(SYS_getpid);
  process.id = process.session ? ++process.session->lastProcess : 0;
  process.defined = false;
}

} // namespace

void attachProcess() {
  // Thread-local variables are still zero while the dynamic linker calls ifunc resolvers.
  if (!__memreel_state_v2)
    return;
  const ProcessLock lock;
  if (process.attached)
    return;
  withVectorsSaved([] { process.pageBytes = getauxval(AT_PAGESZ); });
  process.session = mapSession();
  process.paused = process.session && process.session->startPaused;
  takeIdentity();
  markAddressSpace();
  process.attached = true;
}

void renewProcess() {
  if (process.defined)
    process.forkedFrom = process.id;
  takeIdentity();
}

void defineProcess(Thread &thread) {
  long bytes = 0;
  if (const long file = systemCall(SYS_openat, AT_FDCWD, "/proc/self/cmdline", O_RDONLY | O_CLOEXEC); file >= 0) {
    bytes = systemCall(SYS_read, file, thread.scratch, sizeof thread.scratch);
    systemCall(SYS_close, file);
  }
#if defined(__x86_64__)
  constexpr auto kArchitecture = format::Architecture::X86_64;
#else
  constexpr auto kArchitecture = format::Architecture::AArch64;
#endif
  const uint64_t stamp = process.forkStamp ? process.forkStamp : newStamp();
  process.forkStamp = 0;
  const format::ProcessDefinition definition{process.id, process.forkedFrom, process.pid, kArchitecture, stamp};
  define(thread, format::DefinitionKind::Process, definition, thread.scratch, bytes < 0 ? 0 : bytes);
  process.defined = true;
}

bool recorderListens() {
  const format::Session *session = process.session;
  if (!session || session->stopped.load(std::memory_order_relaxed))
    return false;
  const uint32_t lock = session->recorderLock[0].load(std::memory_order_relaxed);
  return (lock & FUTEX_TID_MASK) != 0 && (lock & FUTEX_OWNER_DIED) == 0;
}

bool sharesPidsWithRecorder() {
  return recorderListens() && systemCall(SYS_kill, process.session->recorderLock[0] & FUTEX_TID_MASK, 0) != -ESRCH;
}

void ringDoorbell() {
  ++process.session->doorbell;
  if (process.session->recorderAsleep)
    wakeAll(process.session->doorbell);
}

bool mapSlotAt(format::StreamSlot *slot, void *address) {
  // An old size of zero duplicates the mapping, which works without descriptors or privileges. qemu refuses it.
  if (mappedOrNull(systemCall(SYS_mremap, slot, 0, format::kGranule, MREMAP_MAYMOVE | MREMAP_FIXED, address)))
    return true;
  const long file = openSession(process.session->nonce);
  if (file < 0)
    return false;
  const long offset = reinterpret_cast<uint8_t *>(slot) - reinterpret_cast<uint8_t *>(process.session);
  const long mapped =
      systemCall(SYS_mmap, address, format::kGranule, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, offset);
  systemCall(SYS_close, file);
  return mappedOrNull(mapped) != nullptr;
}

} // namespace memreel::runtime
