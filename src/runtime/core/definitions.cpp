#include "runtime/core/definitions.h"

#include "runtime/core/process.h"
#include "runtime/core/stream.h"

#include <algorithm>

namespace memreel::runtime {
namespace {

void announceSent(Thread &thread) {
  process.session->sentDefinitions.add(thread.slotIndex);
  ++process.session->definitionsSent;
}

void send(Thread &thread, const void *data, size_t bytes) {
  format::StreamSlot &slot = thread.slot();
  const auto *rest = static_cast<const uint8_t *>(data);
  while (bytes > 0 && thread.sharedSlot) {
    const uint32_t sent = slot.definitionBytesSent.load(std::memory_order_relaxed);
    const uint32_t taken = slot.definitionBytesTaken;
    const uint32_t start = sent % format::kDefinitionRingBytes;
    const size_t room = format::kDefinitionRingBytes - std::max(sent - taken, start);
    if (room == 0) {
      announceSent(thread);
      ringDoorbell(thread.slotIndex);
      waitForRecorder(thread, slot.definitionBytesTaken, taken);
      continue;
    }
    const size_t part = std::min(bytes, room);
    copyBytes(slot.definitions + start, rest, part);
    slot.definitionBytesSent.store(sent + part, std::memory_order_release);
    rest += part;
    bytes -= part;
  }
}

} // namespace

void sendDefinition(Thread &thread, format::DefinitionKind kind, const void *fields, size_t fieldBytes,
                    const void *trailing, size_t trailingBytes) {
  if (!thread.sharedSlot)
    return;
  const format::DefinitionHeader header{kind, static_cast<uint32_t>(fieldBytes + trailingBytes)};
  send(thread, &header, sizeof header);
  send(thread, fields, fieldBytes);
  send(thread, trailing, trailingBytes);
  announceSent(thread);
}

} // namespace memreel::runtime
