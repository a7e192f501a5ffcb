#include "record/slot_reader.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <ranges>

namespace memreel::record {
namespace {

using namespace format;

constexpr uint32_t kMaxDefinitionBytes = 8U << 20; // but for a module
/// Programs claim the lowest free slot, so these are reused soon and are worth keeping in memory.
constexpr uint32_t kWarmSlots = 8;

template <class T>
T readOnce(const T &shared) {
  return __atomic_load_n(&shared, __ATOMIC_ACQUIRE);
}

/// More than a ring holds, so that one stall of the recorder does not lower its effort.
constexpr uint32_t kLagPerEffort = 12;

std::span<const uint32_t> backwardKeys(const Buffer &buffer, uint32_t count) {
  return {reinterpret_cast<const uint32_t *>(buffer.events + kEventBytes) - count, count};
}

/// How many of the keys, from the first, are for ticks up to `endTick`.
uint32_t countKeysUpTo(std::span<const uint32_t> backward, const LogSpan &span) {
  uint64_t tick = span.firstTick;
  uint32_t count = 0;
  for (; count < backward.size(); ++count) {
    tick += ((backward[backward.size() - 1 - count] >> kKeyCodeBits) - tick) & kKeyTickMask;
    if (tick > span.endTick)
      break;
  }
  return count;
}

uint64_t tickOfLastKey(std::span<const uint32_t> backward, uint64_t firstTick) {
  uint64_t tick = firstTick;
  for (const uint32_t key : std::views::reverse(backward))
    tick += ((key >> kKeyCodeBits) - tick) & kKeyTickMask;
  return tick;
}

} // namespace

SlotReader::SlotReader(const SharedSession &session, uint32_t index, TraceWriter &trace, std::function<void()> catchUp)
    : area_(session.mapSlot(index)), session_(session.header()), status_(session_.slotStatus[index]),
      slot_(*area_.at<StreamSlot>(0)), index_(index), bufferCount_(session.buffersPerSlot()), trace_(trace),
      catchUp_(std::move(catchUp)) {}

const SlotReader::Owner *SlotReader::owner() {
  if (!current_.owner) {
    if (status_ != SlotStatus::Active && !isFinished())
      return nullptr;
    current_.owner = {readOnce(slot_.pid), readOnce(slot_.process), readOnce(slot_.stream), readOnce(slot_.thread)};
  }
  return &*current_.owner;
}

void SlotReader::noteOverwritten() {
  overwrittenStreams_ += !current_.overwritten;
  current_.overwritten = true;
}

void SlotReader::takeDefinitions() {
  uint32_t sent = slot_.definitionBytesSent.load();
  uint32_t count = sent - current_.definitionBytesTaken;
  if (count == 0)
    return;
  if (count > kDefinitionRingBytes)
    noteOverwritten();
  if (!current_.overwritten) {
    uint32_t start = current_.definitionBytesTaken % kDefinitionRingBytes;
    uint32_t untilWrap = std::min(count, kDefinitionRingBytes - start);
    appendBytes(current_.definitionBytes, {slot_.definitions + start, untilWrap});
    appendBytes(current_.definitionBytes, {slot_.definitions, count - untilWrap});
  }
  slot_.definitionBytesTaken = current_.definitionBytesTaken = sent;
  if (slot_.programAsleep)
    wakeAll(slot_.definitionBytesTaken);
  try {
    if (!current_.overwritten)
      parseDefinitions();
  } catch (const BadChunk &) {
    noteOverwritten();
  }
}

void SlotReader::parseDefinitions() {
  std::vector<uint8_t> &bytes = current_.definitionBytes;
  BodyReader list(bytes);
  while (list.rest().size() >= sizeof(DefinitionHeader)) {
    auto header = BodyReader(list.rest()).fixed<DefinitionHeader>();
    if (header.kind < DefinitionKind::Process || header.kind == DefinitionKind::StreamEnd ||
        header.kind == DefinitionKind::Gap ||
        header.bytes > (header.kind == DefinitionKind::Module ? kMaxModuleBytes : kMaxDefinitionBytes))
      throw BadChunk("no runtime sends this");
    if (list.rest().size() - sizeof header < header.bytes)
      break;
    trace_.define(readDefinition(list));
  }
  if (list.rest().size() != bytes.size())
    bytes = std::vector(list.rest().begin(), list.rest().end());
}

const Buffer &SlotReader::nextBuffer() const { return area_.at<Buffer>(kGranule)[current_.drained % bufferCount_]; }

void SlotReader::takeBuffers() {
  uint32_t filled = slot_.filled.load();
  if (filled != current_.drained)
    catchUp_();
  takeFilled(filled, true);
}

void SlotReader::takeFilled(uint32_t filled, bool giveBack) {
  if (filled - current_.drained > bufferCount_) {
    noteOverwritten();
    current_.drained = filled - 1;
  }
  while (current_.drained != filled) {
    const Buffer &buffer = nextBuffer();
    Snapshot whole{.span = buffer.span,
                   .payloadBytes = readOnce(buffer.payloadBytes),
                   .keyCount = readOnce(buffer.keyCount),
                   .noteCount = readOnce(buffer.noteCount)};
    writeBuffer(whole, 0, chooseEffort());
    ++current_.drained;
    current_.notesTaken = 0;
    if (giveBack) {
      slot_.drained = current_.drained;
      if (slot_.programAsleep)
        wakeAll(slot_.drained);
    }
  }
}

/// Trades size for time while the program keeps having to wait, and back again while it does not.
Effort SlotReader::chooseEffort() {
  uint32_t waiting = slot_.filled.load() - current_.drained;
  if (waiting > bufferCount_ * 3 / 4)
    current_.lag = std::min(current_.lag + 1, 3 * kLagPerEffort - 1);
  else if (waiting <= bufferCount_ / 2 && current_.lag > 0)
    --current_.lag;
  return std::array{Effort::Normal, Effort::Low, Effort::Least}[current_.lag / kLagPerEffort];
}

void SlotReader::writeNotes(const LogSpan &span, uint32_t noteCount, Effort effort) {
  if (span.stream != current_.owner->stream || noteCount > kNotesPerBuffer || noteCount < current_.notesTaken)
    noteOverwritten();
  if (current_.overwritten)
    return;
  trace_.chunks().writeHeapNotes(span.stream, span.sequence == kOutsideEpoch ? kOutsideEpoch : span.epoch,
                                 std::span(nextBuffer().notes).first(noteCount).subspan(current_.notesTaken), effort);
  current_.notesTaken = noteCount;
}

/// The count of ticks has been overwritten. The events are still sound: code takes a new buffer before it logs one
/// whose tick is that far off. So the stream ends as if it had been killed at the last of them.
void SlotReader::endAtLastEvent(Snapshot buffer) {
  if (!current_.overwritten) {
    const std::span<const uint32_t> keys = backwardKeys(nextBuffer(), buffer.keyCount);
    buffer.span.endTick = tickOfLastKey(keys, buffer.span.firstTick);
    buffer.span.endsEpoch = 1;
    trace_.chunks().writeLog(buffer.span, kLastLog, keys, {nextBuffer().events, buffer.payloadBytes}, Effort::Normal);
    const StreamEndDefinition end{current_.owner->stream, 0, buffer.span.endTick, {}, session_.lastStamp};
    trace_.define({DefinitionKind::StreamEnd, bytesOf(end)});
  }
  noteOverwritten();
}

void SlotReader::writeBuffer(const Snapshot &buffer, uint16_t flags, Effort effort) {
  const LogSpan &span = buffer.span;
  writeNotes(span, buffer.noteCount, effort);
  if (span.sequence == kOutsideEpoch)
    return;
  if (buffer.payloadBytes + uint64_t{buffer.keyCount} * sizeof(uint32_t) > kEventBytes)
    noteOverwritten();
  if (span.endTick - span.firstTick > kMaxEpochTicks)
    endAtLastEvent(buffer);
  bool isEmptyEpoch = span.sequence == 0 && span.endsEpoch != 0 && span.endTick == span.firstTick;
  if (!current_.overwritten && !isEmptyEpoch)
    trace_.chunks().writeLog(span, flags, backwardKeys(nextBuffer(), buffer.keyCount),
                             {nextBuffer().events, buffer.payloadBytes}, effort);
}

std::optional<SlotReader::Snapshot> SlotReader::snapshot() const {
  // Progress comes first: the cursors then cover every event before its last segment, even if the program runs on.
  Snapshot open;
  open.progress = readOnce(slot_.progress);
  open.betweenSegments = readOnce(slot_.announced) != 0;
  uint64_t events =
      readOnce(slot_.ringAddress) + current_.drained % bufferCount_ * sizeof(Buffer) + offsetof(Buffer, events);
  uint64_t keyStart = readOnce(slot_.keyCursor) - events;
  uint64_t payloadEnd = readOnce(slot_.payloadCursor) - events;
  open.noteCount = readOnce(slot_.noteCount);
  open.betweenSegments &= readOnce(slot_.progress) == open.progress;
  open.isOpen =
      payloadEnd <= keyStart && keyStart <= kEventBytes && current_.drained - slot_.drained.load() < bufferCount_;
  open.span = nextBuffer().span;
  if (slot_.filled.load() != current_.drained)
    return std::nullopt;
  if (open.isOpen) {
    open.span.endTick = std::max(open.progress, open.span.firstTick);
    open.span.endsEpoch = 1;
    open.payloadBytes = payloadEnd;
    open.keyCount = (kEventBytes - keyStart) / sizeof(uint32_t);
  }
  return open;
}

void SlotReader::takeAllNotes() {
  if (current_.ended)
    return;
  takeBuffers();
  std::optional<Snapshot> open = snapshot();
  catchUp_();
  if (!open)
    takeBuffers();
  else if (open->isOpen)
    writeNotes(open->span, open->noteCount, Effort::Normal);
}

void SlotReader::cutOff() {
  if (current_.ended)
    return;
  // A program that gets no buffer back soon stands still.
  std::optional<Snapshot> open;
  for (uint32_t tries = 0; !open && tries <= bufferCount_ + 1; ++tries) {
    uint32_t filled = slot_.filled.load();
    catchUp_();
    takeFilled(filled, false);
    open = snapshot();
  }
  catchUp_();
  endStream(open);
}

void SlotReader::endStream(std::optional<Snapshot> open) {
  StreamEndDefinition end{current_.owner->stream, 0, open ? open->progress : 0, slot_.stop, session_.lastStamp};
  if (!open || end.stop.kind > StopKind::Derailed || end.stop.access > FaultAccess::NoAddress)
    return noteOverwritten();
  if (end.stop.kind == StopKind::Unknown && open->betweenSegments)
    end.stop.kind = StopKind::Settled;
  if (open->isOpen) {
    open->keyCount = countKeysUpTo(backwardKeys(nextBuffer(), open->keyCount), open->span);
    writeBuffer(*open, kLastLog, Effort::Normal);
  }
  if (!current_.overwritten)
    trace_.define({DefinitionKind::StreamEnd, bytesOf(end)});
}

/// A thread that was killed in an atomic operation would stall other processes.
void SlotReader::releaseAtomicLocks() const {
  for (Stripe &stripe : session_.stripes)
    if (uint32_t holder = current_.owner->thread; stripe.holder.load(std::memory_order_relaxed) == holder)
      stripe.holder.compare_exchange_strong(holder, 0);
}

void SlotReader::retire(bool processIsRunning) {
  if (!std::exchange(current_.ended, true)) {
    takeDefinitions();
    takeFilled(slot_.filled.load(), false);
    endStream(snapshot());
    if (!processIsRunning && readOnce(slot_.announced) == 0)
      releaseAtomicLocks();
  }
  if (processIsRunning && status_ == SlotStatus::Leaving) {
    status_ = SlotStatus::Left;
    return;
  }
  if (index_ >= kWarmSlots)
    area_.discardFrom(kGranule);
  std::memset(area_.at<char>(0), 0, offsetof(StreamSlot, definitions));
  current_ = {};
  status_ = SlotStatus::Free;
}

void SlotReader::wakeProgram() {
  wakeAll(slot_.drained);
  wakeAll(slot_.definitionBytesTaken);
}

} // namespace memreel::record
