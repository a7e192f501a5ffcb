#include "runtime/core/stream.h"

#include "runtime/core/definitions.h"
#include "runtime/core/process.h"

#include <bit>

namespace memreel::runtime {
namespace {

using format::SlotStatus;
using format::StreamSlot;

constexpr long kPatienceNanoseconds = 50'000'000;
constexpr long kSlotNapNanoseconds = 100'000;
constexpr uint32_t kMaxFinishedSlots = 64;

StreamSlot *slotAt(uint32_t index) {
  format::Session *session = process.session;
  return reinterpret_cast<StreamSlot *>(reinterpret_cast<uint8_t *>(session) +
                                        format::slotOffset(index, session->buffersPerSlot));
}

/// Slots whose buffers this process no longer sees.
bool isCutOff[format::kMaxLiveStreams];

/// Gives up early if many slots only wait for the recorder, so that short streams keep reusing the same few.
StreamSlot *claimFreeSlot(uint32_t &finished) {
  format::Session &session = *process.session;
  for (uint32_t index = 0; index < session.slotCount && finished < kMaxFinishedSlots; ++index) {
    if (isCutOff[index])
      continue;
    StreamSlot *slot = slotAt(index);
    SlotStatus status = slot->status;
    finished += status == SlotStatus::Finished;
    if (status != SlotStatus::Free || !slot->status.compare_exchange_strong(status, SlotStatus::Claimed))
      continue;
    uint32_t used = session.slotsUsed;
    while (used <= index && !session.slotsUsed.compare_exchange_weak(used, index + 1)) {
    }
    return slot;
  }
  return nullptr;
}

StreamSlot *claimSlot() {
  while (recorderListens()) {
    uint32_t finished = 0;
    if (StreamSlot *slot = claimFreeSlot(finished); slot || finished == 0)
      return slot;
    ringDoorbell();
    const timespec nap{0, kSlotNapNanoseconds};
    systemCall(SYS_nanosleep, &nap);
  }
  return nullptr;
}

void openBuffer(Thread &thread, uint64_t tick) {
  StreamSlot &slot = thread.slot();
  format::Buffer &buffer =
      thread.sharedSlot
          ? reinterpret_cast<format::Buffer *>(slot.ringAddress)[slot.filled % process.session->buffersPerSlot]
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
  ringDoorbell();
  for (uint32_t drained = slot.drained; filled - drained >= process.session->buffersPerSlot; drained = slot.drained)
    if (!waitForRecorder(thread, slot.drained, drained))
      return;
}

} // namespace

void openStream(Thread &thread, uint64_t tick) {
  thread.inEpoch = false;
  thread.epochs = 0;
  thread.loggedStamp = 0;
  thread.stampAfterHandler = 0;
  thread.pollInterval = 0;
  StreamSlot *slot = sharesPidsWithRecorder() ? claimSlot() : nullptr;
  if (slot && !mapSlotAt(slot, thread.state())) {
    slot->status = SlotStatus::Free;
    slot = nullptr;
  }
  thread.sharedSlot = slot;
  if (slot) {
    slot->pid = process.pid;
    slot->process = process.id;
    slot->stream = ++process.session->lastStream;
    slot->ringAddress = reinterpret_cast<uint64_t>(slot) + format::kGranule;
    slot->announced = abi::kAnnounceLibrary;
    slot->status = SlotStatus::Active;
    const format::StreamDefinition definition{slot->stream, process.id, thread.id, thread.systemId, threadPointer()};
    if (!process.defined)
      defineProcess(thread);
    define(thread, format::DefinitionKind::Stream, definition);
    ringDoorbell();
  } else if (recorderListens()) {
    ++process.session->lostStreams;
  }
  thread.slot().progress = tick;
  thread.slot().pollAt = 0;
  openBuffer(thread, tick);
}

void disownStream(Thread &thread) {
  if (!thread.sharedSlot)
    return;
  // The state that code sees must not go back in time, or a return would seem to come before its call.
  const uint64_t progress = thread.slot().progress;
  const uint64_t announced = thread.slot().announced;
  mapPrivate(format::kGranule, thread.state());
  thread.slot().progress = progress;
  thread.slot().announced = announced;
  thread.slot().ringAddress = reinterpret_cast<uint64_t>(thread.sharedSlot) + format::kGranule;
  thread.sharedSlot = nullptr;
  thread.inEpoch = false;
  openBuffer(thread, progress);
}

void cutOffBuffers(Thread &thread) {
  if (!thread.sharedSlot)
    return;
  const size_t areaBytes = format::slotAreaBytes(process.session->buffersPerSlot);
  auto *area = reinterpret_cast<uint8_t *>(thread.sharedSlot);
  isCutOff[(area - reinterpret_cast<uint8_t *>(slotAt(0))) / areaBytes] = true;
  mapPrivate(areaBytes, area);
}

void finishStream(Thread &thread) {
  const BlockedSignals blocked;
  StreamSlot *slot = thread.sharedSlot;
  if (!slot)
    return;
  disownStream(thread);
  slot->status = SlotStatus::Finished;
  ringDoorbell();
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
