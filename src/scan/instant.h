// Where and when: some bytes of a process, and a moment in the order of all streams.
#pragma once

#include "memreel/trace.h"

#include <tuple>

namespace memreel::scan {

/// Some bytes of one address space. It does not wrap around.
struct Span {
  uint32_t process = 0;
  uint64_t address = 0;
  uint64_t size = 0;

  uint64_t last() const { return address + (size - 1); }
  bool overlaps(uint64_t start, uint64_t bytes) const {
    return start <= address ? address - start < bytes : start - address < size && bytes != 0;
  }
  /// The part that these bytes, which must overlap it, cover.
  Span within(uint64_t start, uint64_t bytes) const {
    const uint64_t first = std::max(address, start);
    return {process, first, std::min(size - (first - address), bytes - (first - start))};
  }
};

/// A position with its place in the order of all streams: the moment just before that tick.
struct Instant {
  uint64_t stamp = 0;
  uint32_t stream = 0; // zero if it lies between runs
  uint64_t tick = 0;

  Position position() const { return {stream, tick}; }
  /// Just after this tick, and before anything of another stream.
  Instant next() const { return {stamp, stream, tick + (tick != UINT64_MAX)}; }
  bool operator<(const Instant &other) const {
    return stream == other.stream && stream != 0 ? tick < other.tick
                                                 : std::tie(stamp, stream) < std::tie(other.stamp, other.stream);
  }
};

inline constexpr Instant kStart;
inline constexpr Instant kEnd{UINT64_MAX};
/// Later than any stamp in a trace.
inline constexpr uint64_t kNoStamp = UINT64_MAX - 1;

} // namespace memreel::scan
