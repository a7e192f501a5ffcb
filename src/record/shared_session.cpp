#include "record/shared_session.h"

#include "memreel/trace.h"
#include "record/sandbox_probe.h"
#include "support/random.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <climits>
#include <cstring>
#include <fcntl.h>
#include <fmt/core.h>
#include <fstream>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

namespace memreel::record {
namespace {

using namespace format;

constexpr uint32_t kBuffersPerSlot = 8;
constexpr uint32_t kFewestBuffersPerSlot = 2;
/// From this size of trace on, the runtime's own epochs are a small enough share of it.
constexpr uint64_t kRoomyTraceBytes = 256U << 20;
/// For programs that cannot wake the recorder: less than they take to fill a ring.
constexpr std::chrono::milliseconds kPollingWait(1);

Error noSharedMemory() {
  return Error(fmt::format("cannot set up shared memory: {}; check `ulimit -a` and free memory", std::strerror(errno)));
}

support::Descriptor createMemory(const std::string &name, size_t bytes) {
  support::Descriptor memory(memfd_create(name.c_str(), MFD_CLOEXEC | MFD_ALLOW_SEALING));
  // The seals keep a program from truncating it under the recorder.
  if (!memory || fchmod(memory.number(), 0600) != 0 || ftruncate(memory.number(), static_cast<off_t>(bytes)) != 0 ||
      fcntl(memory.number(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
    throw noSharedMemory();
  return memory;
}

pthread_mutex_t *recorderLock(Session &session) {
  static_assert(sizeof(pthread_mutex_t) <= sizeof session.recorderLock);
  return reinterpret_cast<pthread_mutex_t *>(session.recorderLock);
}

/// A trace of limited size gains or loses a whole epoch or buffer at a time, so those must be a fraction of it.
uint64_t chooseEpochBytes(const Options &options) {
  uint64_t size = std::max(options.lastBytes, options.maxBytes);
  return size < kRoomyTraceBytes ? size / 2 : 0;
}

bool hasStrictOvercommit() { return std::ifstream("/proc/sys/vm/overcommit_memory").get() == '2'; }

std::string socketName(uint64_t nonce, const std::string &path) {
  std::array<char, 64> name{};
  return {name.data(), writeSocketName(name.data(), nonce, path.c_str())};
}

} // namespace

Mapping::Mapping(int descriptor, size_t offset, size_t bytes)
    : start_(static_cast<char *>(
          mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, static_cast<off_t>(offset)))),
      bytes_(bytes) {
  if (start_ == MAP_FAILED)
    throw noSharedMemory();
}

Mapping::~Mapping() { munmap(start_, bytes_); }

void Mapping::discardFrom(size_t offset) const { madvise(start_ + offset, bytes_ - offset, MADV_REMOVE); }

/// The limit on the size of files holds for this one too, sparse though it is.
SharedSession::Layout SharedSession::chooseLayout() {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur >= slotOffset(kMaxLiveStreams, kBuffersPerSlot))
    return {kMaxLiveStreams, kBuffersPerSlot};
  size_t least = slotOffset(1, kFewestBuffersPerSlot);
  if (limit.rlim_cur < least)
    throw Error(fmt::format("the limit on file size is too low to record; raise `ulimit -f` to {} KiB", least >> 10));
  size_t slots = 1 + (limit.rlim_cur - least) / slotAreaBytes(kFewestBuffersPerSlot);
  return {static_cast<uint32_t>(std::min<size_t>(slots, kMaxLiveStreams)), kFewestBuffersPerSlot};
}

SharedSession::SharedSession(const Options &options)
    : nonce_(support::randomNumber()), filters_(countOwnFilters()), name_(fmt::format("memreel-{:016x}", nonce_)),
      layout_(chooseLayout()), memory_(createMemory(name_, slotOffset(slotCount(), buffersPerSlot()))),
      header_(memory_.number(), 0, slotOffset(0, buffersPerSlot())),
      path_(fmt::format("/proc/{}/fd/{}", getpid(), memory_.number())),
      environmentEntry_(fmt::format("{}={:x}{:016x}:{}", kSessionVariable, filters_, nonce_, path_)),
      socket_(socketName(nonce_, path_), memory_.number(), name_) {
  const bool isStrict = hasStrictOvercommit();
  if (isStrict && fallocate(memory_.number(), 0, 0, sizeof(Session)) != 0)
    throw noSharedMemory();
  Session &session = header();
  session.settings = {.nonce = nonce_,
                      .version = kSessionVersion,
                      .slotCount = slotCount(),
                      .buffersPerSlot = buffersPerSlot(),
                      .startPaused = options.paused,
                      .epochTicks = options.epochTicks,
                      .epochBytes = chooseEpochBytes(options),
                      .forbiddenCalls = isSandboxed() ? findFatalCalls() : 0,
                      .strictOvercommit = isStrict};

  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  errno = pthread_mutex_init(recorderLock(session), &attributes);
  pthread_mutexattr_destroy(&attributes);
  if (errno != 0)
    throw noSharedMemory();
  pthread_mutex_lock(recorderLock(session));
}

SharedSession::~SharedSession() {
  header().stopped = 1;
  pthread_mutex_unlock(recorderLock(header()));
}

Mapping SharedSession::mapSlot(uint32_t slot) const {
  return {memory_.number(), slotOffset(slot, buffersPerSlot()), slotAreaBytes(buffersPerSlot())};
}

void SharedSession::ringDoorbell() const {
  ++header().doorbell;
  wakeAll(header().doorbell);
}

void SharedSession::wait(uint32_t seen, std::chrono::milliseconds limit) const {
  if (header().cannotWake)
    limit = std::min(limit, kPollingWait);
  timespec timeout{limit.count() / 1000, limit.count() % 1000 * 1000000};
  header().recorderAsleep = 1;
  syscall(SYS_futex, &header().doorbell, FUTEX_WAIT, seen, &timeout, nullptr, 0);
  header().recorderAsleep = 0;
}

void tellOuterRecorder() {
  const char *variable = std::getenv(kSessionVariable);
  const char *colon = variable ? std::strchr(variable, ':') : nullptr;
  constexpr int kNonceDigits = 16;
  if (!colon || colon - variable < kNonceDigits)
    return;
  // That recorder may be long gone, and then the path can lead to any file.
  const support::Descriptor memory(open(colon + 1, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
  SessionSettings settings{};
  if (pread(memory.number(), &settings, sizeof settings, 0) != sizeof settings ||
      settings.nonce != std::strtoull(colon - kNonceDigits, nullptr, 16) || settings.version != kSessionVersion)
    return;
  const Mapping header(memory.number(), 0, sizeof(Session));
  GapReport &report = header.at<Session>(0)->gaps[static_cast<uint32_t>(GapKind::NestedRecording)];
  if (report.count++ == 0)
    report.pid = getpid();
}

std::vector<uint32_t> takeSlots(SlotSet &set) {
  std::vector<uint32_t> slots;
  for (uint32_t word = 0; word < std::size(set.words); ++word)
    for (uint64_t bits = set.words[word] != 0 ? set.words[word].exchange(0) : 0; bits != 0; bits &= bits - 1)
      slots.push_back(word * 64 + std::countr_zero(bits));
  return slots;
}

void wakeAll(std::atomic<uint32_t> &futex) { syscall(SYS_futex, &futex, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0); }

} // namespace memreel::record
