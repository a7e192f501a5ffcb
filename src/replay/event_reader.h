// Walks one epoch's events, holding one chunk at a time.
#pragma once

#include "replay/trace_file.h"

#include <cstring>

namespace memreel::replay {

inline constexpr uint64_t kNever = ~uint64_t{0};

/// The part of a chunk that is still to be read. Compiled code consumes misses from it directly.
struct EventWindow {
  const uint32_t *key = nullptr;
  const uint32_t *keyEnd = nullptr;
  const uint8_t *payload = nullptr;
  const uint8_t *payloadEnd = nullptr;
  uint64_t tick = kNever; // of `key`
};

class EventReader {
public:
  EventReader(const TraceFile &file, const EpochEntry &epoch, EventWindow &window);

  /// Reads the first chunk.
  void begin() { loadChunk(); }
  /// kNever after the last event.
  uint64_t tick() const { return window_.tick; }
  format::EventCode code() const { return format::codeOf(*window_.key); }

  /// Call before taking the payload of an event that is no miss.
  void open() {
    if (!format::isShort(*window_.key))
      takeBytes(sizeof(uint32_t));
  }

  /// The next part of the event's payload, valid until `advance`.
  const uint8_t *takeBytes(size_t bytes) {
    if (bytes > static_cast<size_t>(window_.payloadEnd - window_.payload))
      throw Error("the log is shorter than its events");
    window_.payload += bytes;
    return window_.payload - bytes;
  }
  template <class Value>
  Value take() {
    Value value;
    std::memcpy(&value, takeBytes(sizeof value), sizeof value);
    return value;
  }

  void advance() {
    if (++window_.key == window_.keyEnd)
      return loadChunk();
    window_.tick += ((window_.key[0] >> format::kKeyCodeBits) - window_.tick) & format::kKeyTickMask;
  }

private:
  void loadChunk();

  const TraceFile &file_;
  std::span<const uint64_t> chunksLeft_;
  LogChunk chunk_;
  EventWindow &window_;
};

} // namespace memreel::replay
