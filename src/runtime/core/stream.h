// A stream's slot and buffers: the program's side of format/session.h.
#pragma once

#include "runtime/core/thread.h"

namespace memreel::runtime {

/// Claims a slot if there is a recorder. The stream starts at `tick`, outside any epoch.
void openStream(Thread &thread, uint64_t tick);
/// Leaves what is logged to the recorder. The state stays usable, but is no longer recorded.
void finishStream(Thread &thread);
/// In a forked child: lets go of a slot that is the parent's. Returns false if it stays mapped, so that the Thread
/// must not be used.
bool disownStream(Thread &thread);
/// Before that, if interrupted code may hold pointers into the parent's buffers: makes writes through them harmless.
bool cutOffBuffers(Thread &thread);

/// Sleeps until the recorder changes `word`. Returns false, with the stream finished, if it never will.
bool waitForRecorder(Thread &thread, std::atomic<uint32_t> &word, uint32_t seen);

/// Hands over the open buffer, which covers the ticks before `tick`, and opens the next.
void switchBuffer(Thread &thread, uint64_t tick, bool endsEpoch = false);

inline void makeRoom(Thread &thread, uint64_t tick, size_t room) {
  const format::StreamSlot &slot = thread.slot();
  if (slot.payloadCursor + room + sizeof(uint32_t) > slot.keyCursor || tick >= thread.head().keyHorizon) [[unlikely]]
    switchBuffer(thread, tick);
}

/// Payloads are not aligned.
template <class Value>
uint8_t *put(uint8_t *payload, Value value) {
  __builtin_memcpy_inline(payload, &value, sizeof value);
  return payload + sizeof value;
}

/// Returns where the payload goes. There must be room.
inline uint8_t *appendKey(format::StreamSlot &slot, uint64_t tick, uint32_t codeByte, size_t bytes) {
  auto *payload = reinterpret_cast<uint8_t *>(slot.payloadCursor);
  const uint64_t key = slot.keyCursor - sizeof(uint32_t);
  *reinterpret_cast<uint32_t *>(key) = format::eventKey(tick, format::EventCode{}) | codeByte;
  slot.payloadCursor += bytes;
  std::atomic_signal_fence(std::memory_order_release); // a key that the recorder can see has its payload
  slot.keyCursor = key;
  return payload;
}

/// The caller may scribble on up to `room` bytes of payload.
inline uint8_t *logKey(Thread &thread, uint64_t tick, uint32_t codeByte, size_t bytes, size_t room) {
  makeRoom(thread, tick, room);
  return appendKey(thread.slot(), tick, codeByte, bytes);
}

/// Logs an event that comes before the next tick, and returns where its payload goes, with `spare` bytes behind it.
inline uint8_t *logEvent(Thread &thread, format::EventCode code, size_t bytes, size_t spare = 0) {
  const uint64_t tick = thread.slot().progress;
  if (bytes % 8 == 0 && bytes / 8 <= format::kMaxShortWords) [[likely]]
    return logKey(thread, tick, format::shortCodeByte(code, bytes / 8), bytes, bytes + spare);
  return put<uint32_t>(logKey(thread, tick, static_cast<uint32_t>(code), 4 + bytes, 4 + bytes + spare), bytes);
}

/// Logs that the mirror was wrong about part of the value at `tick`. `correct` points at that part, now corrected.
void logMiss(Thread &thread, uint64_t tick, const uint8_t *correct, uint32_t offset, uint32_t bytes);

} // namespace memreel::runtime
