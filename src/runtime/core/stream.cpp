#include "runtime/core/stream.h"

#include "runtime/core/definitions.h"
#include "runtime/core/process.h"
#include "runtime/core/session_link.h"

#include <bit>
#include <cerrno>

namespace memreel::runtime {
namespace {

using format::GapKind;
using format::SlotStatus;
using format::StreamSlot;

constexpr long kPatienceNanoseconds = 50'000'000;
constexpr long kSlotNapNanoseconds = 100'000;
constexpr uint32_t kMaxFinishedSlots = 64;

constexpr uint32_t kNoSlot = ~0U;

std::atomic<SlotStatus> &statusOf(uint32_t slot) { return process.session->slotStatus[slot]; }

/// Gives up early if many slots only wait for the recorder, so that short streams keep reusing the same few.
uint32_t claimFreeSlot(uint32_t &finished) {
  format::Session &session = *process.session;
  for (uint32_t index = 0; index < process.settings.slotCount && finished < kMaxFinishedSlots; ++index) {
    SlotStatus status = statusOf(index).load(std::memory_order_relaxed);
    finished += status == SlotStatus::Finished;
    if (status != SlotStatus::Free || !statusOf(index).compare_exchange_strong(status, SlotStatus::Claimed))
      continue;
    uint32_t used = session.slotsUsed;
    while (used <= index && !session.slotsUsed.compare_exchange_weak(used, index + 1)) {
    }
    return index;
  }
  return kNoSlot;
}

uint32_t claimSlot() {
  while (recorderListens()) {
    uint32_t finished = 0;
    if (const uint32_t index = claimFreeSlot(finished); index != kNoSlot || finished == 0)
      return index;
    nap(kSlotNapNanoseconds);
  }
  return kNoSlot;
}

/// Puts private memory where the slot is. Moving a reserve there works even beyond RLIMIT_AS.
bool makeStatePrivate(Thread &thread) {
  constexpr size_t kBytes = format::kGranule;
  if (replaceWithPrivate(thread.state(), kBytes))
    return true;
  if (thread.reservesUsed == Thread::kReserves ||
      !mappedOrNull(systemCall(SYS_mremap, thread.reserve(thread.reservesUsed), kBytes, kBytes,
                               MREMAP_MAYMOVE | MREMAP_FIXED, thread.state())))
    return false;
  ++thread.reservesUsed;
  return true;
}

/// Under strict overcommit, touching a shared page for which there is no memory would kill the program.
bool commit(void *start, size_t bytes) {
  const long result =
      process.settings.strictOvercommit ? systemCall(SYS_madvise, start, bytes, MADV_POPULATE_WRITE) : 0;
  return result != -ENOMEM && result != -EFAULT;
}

/// Reports a gap if it fails.
bool attachSlot(Thread &thread) {
  // Without its pid, the recorder would watch the wrong process, and free a slot that is still in use.
  const uint32_t index = process.outerPid != 0 ? claimSlot() : kNoSlot;
  if (index == kNoSlot) {
    reportGap(process.outerPid != 0 ? GapKind::NoSlot : GapKind::ForeignNamespace);
    return false;
  }
  long result = mapSlot(index, thread.state(), thread.ring());
  if (result == 0 && !(commit(thread.state(), format::kGranule) && commit(thread.ring(), Thread::ringBytes())))
    result = -ENOMEM;
  if (result != 0) {
    makeStatePrivate(thread);
    statusOf(index) = SlotStatus::Free;
    reportGap(result == -ENOMEM || result == -EAGAIN ? GapKind::NoMemory : GapKind::Sandboxed);
    return false;
  }
  thread.slotIndex = index;
  thread.holdsLeftSlot = false;
  return true;
}

void openBuffer(Thread &thread, uint64_t tick) {
  StreamSlot &slot = thread.slot();
  format::Buffer &buffer =
      thread.sharedSlot
          ? reinterpret_cast<format::Buffer *>(thread.ring())[slot.filled % process.settings.buffersPerSlot]
          : thread.unrecorded;
  const uint32_t sequence = thread.inEpoch ? thread.buffersInEpoch++ : format::kOutsideEpoch;
  buffer.span = {slot.stream, thread.epochs - 1, sequence, 0, tick, tick, thread.loggedStamp};
  thread.buffer = &buffer;
  thread.head().keyHorizon = tick + format::kKeyTickMask;
  slot.noteCount = 0;
  std::atomic_signal_fence(std::memory_order_release);
  slot.payloadCursor = reinterpret_cast<uint64_t>(buffer.events);
  slot.keyCursor = reinterpret_cast<uint64_t>(buffer.events + format::kEventBytes);
}

void handOver(Thread &thread, uint64_t tick, bool endsEpoch) {
  StreamSlot &slot = thread.slot();
  format::Buffer &buffer = *thread.buffer;
  const auto start = reinterpret_cast<uint64_t>(buffer.events);
  buffer.span.endTick = tick;
  buffer.span.endsEpoch = endsEpoch;
  buffer.payloadBytes = slot.payloadCursor - start;
  buffer.keyCount = (start + format::kEventBytes - slot.keyCursor) / sizeof(uint32_t);
  buffer.noteCount = slot.noteCount;
  thread.epochBytes += buffer.payloadBytes + buffer.keyCount * sizeof(uint32_t);
  const uint32_t filled = ++slot.filled;
  ringDoorbell(thread.slotIndex);
  for (uint32_t drained = slot.drained; filled - drained >= process.settings.buffersPerSlot; drained = slot.drained)
    if (!waitForRecorder(thread, slot.drained, drained))
      return;
}

/// Returns false if the slot stays mapped.
bool unshareState(Thread &thread) {
  // The state that code sees must not go back in time, or a return would seem to come before its call.
  const uint64_t progress = thread.slot().progress;
  const uint64_t announced = thread.slot().announced;
  if (!makeStatePrivate(thread))
    return false;
  thread.slot().progress = progress;
  thread.slot().announced = announced;
  return true;
}

void logNowhere(Thread &thread) {
  thread.sharedSlot = nullptr;
  thread.inEpoch = false;
  openBuffer(thread, thread.slot().progress);
}

} // namespace

void openStream(Thread &thread, uint64_t tick) {
  thread.inEpoch = false;
  thread.epochs = 0;
  thread.loggedStamp = 0;
  thread.stampAfterHandler = 0;
  thread.pollInterval = 0;
  thread.settledTick = 0;
  StreamSlot &slot = thread.slot();
  thread.sharedSlot = recorderListens() && attachSlot(thread) ? &slot : nullptr;
  if (thread.sharedSlot) {
    slot.pid = process.outerPid;
    slot.thread = thread.id;
    slot.process = process.id;
    slot.stream = ++process.session->lastStream;
    slot.ringAddress = reinterpret_cast<uint64_t>(thread.ring());
    slot.announced = abi::kAnnounceLibrary;
    statusOf(thread.slotIndex) = SlotStatus::Active;
    const format::StreamDefinition definition{slot.stream, process.id, thread.id, thread.systemId, threadPointer()};
    if (!process.defined)
      defineProcess(thread);
    define(thread, format::DefinitionKind::Stream, definition);
    ringDoorbell(thread.slotIndex);
  }
  slot.progress = tick;
  slot.pollAt = 0;
  openBuffer(thread, tick);
}

bool disownStream(Thread &thread) {
  if (!thread.sharedSlot && !thread.holdsLeftSlot)
    return true;
  if (!unshareState(thread)) {
    thread.sharedSlot = nullptr;
    return false;
  }
  thread.holdsLeftSlot = false;
  logNowhere(thread);
  return true;
}

bool cutOffBuffers(Thread &thread) {
  return !thread.sharedSlot || replaceWithPrivate(thread.ring(), Thread::ringBytes());
}

void finishStream(Thread &thread) {
  const BlockedSignals blocked;
  if (!thread.sharedSlot)
    return;
  thread.holdsLeftSlot = !unshareState(thread);
  std::atomic<SlotStatus> &status = statusOf(thread.slotIndex);
  status = thread.holdsLeftSlot ? SlotStatus::Leaving : SlotStatus::Finished;
  ringDoorbell(thread.slotIndex);
  while (thread.holdsLeftSlot && status == SlotStatus::Leaving && recorderListens())
    nap(kSlotNapNanoseconds);
  logNowhere(thread);
}

bool waitForRecorder(Thread &thread, std::atomic<uint32_t> &word, uint32_t seen) {
  if (!recorderListens())
    finishStream(thread);
  if (!thread.sharedSlot)
    return false;
  thread.slot().programAsleep = 1;
  waitWhile(word, seen, kPatienceNanoseconds);
  thread.slot().programAsleep = 0;
  return thread.sharedSlot != nullptr;
}

void switchBuffer(Thread &thread, uint64_t tick, bool endsEpoch) {
  const bool worthKeeping = thread.buffer->span.sequence != format::kOutsideEpoch || thread.slot().noteCount > 0;
  if (thread.sharedSlot && worthKeeping)
    handOver(thread, tick, endsEpoch);
  openBuffer(thread, tick);
}

void logMiss(Thread &thread, uint64_t tick, const uint8_t *correct, uint32_t offset, uint32_t bytes) {
  uint8_t *payload = nullptr;
  if (offset == 0 && bytes <= 32 && std::has_single_bit(bytes)) {
    payload = logKey(thread, tick, std::countr_zero(bytes), bytes, bytes);
  } else {
    payload = logKey(thread, tick, static_cast<uint32_t>(format::EventCode::MissAt), bytes + 4, bytes + 4);
    payload = put(payload, offset | bytes << 16);
  }
  copyBytes(payload, correct, bytes);
  thread.slot().missSum += correct - thread.mirror();
}

} // namespace memreel::runtime
