// The reader's copy of a stream's mirror.
#pragma once

#include "replay/trace_file.h"

namespace memreel::replay {

/// Whether the epoch is likely to touch enough memory to repay clearing it in large pieces.
inline bool isWorthHugePages(const EpochEntry &entry) {
  return entry.epoch.endTick - entry.epoch.firstTick >= 2U << 20 || entry.chunks.size() > 4;
}

/// Starts as zeros, and takes memory only where it is touched.
class Mirror {
public:
  explicit Mirror(bool inHugePages);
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
