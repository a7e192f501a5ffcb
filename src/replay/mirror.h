// The reader's copy of a stream's mirror.
#pragma once

#include <cstdint>

namespace memreel::replay {

/// Starts as zeros, and takes memory only where it is touched.
class Mirror {
public:
  explicit Mirror(bool forLongEpoch);
  Mirror(const Mirror &) = delete;
  Mirror &operator=(const Mirror &) = delete;
  ~Mirror();

  uint8_t *bytes() const { return bytes_; }
  /// As a MirrorSum event has it.
  uint64_t sum(const uint8_t *pageMap) const;

private:
  void *mapping_;
  uint8_t *bytes_;
};

} // namespace memreel::replay
