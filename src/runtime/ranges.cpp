// Copies and fills of any length go through the mirror here, just after the program has done them.
#include "runtime/core/stream.h"

#include <algorithm>
#include <cstring>

namespace memreel::runtime {
namespace {

using format::kRangePieceBytes;

constexpr uint64_t kBytesWorthOneTick = 32;
/// Logging a few equal bytes is cheaper than starting another miss.
constexpr uint32_t kEqualBytesThatEndAMiss = 16;

/// The program may have a traced memcmp of its own. This is written so that it becomes vector code.
bool differ(const uint8_t *left, const uint8_t *right, uint32_t bytes) {
  uint64_t difference = 0;
  const auto compare = [&]<class Word>(Word one, size_t at) {
    Word other = 0;
    std::memcpy(&one, left + at, sizeof one);
    std::memcpy(&other, right + at, sizeof other);
    difference |= one ^ other;
  };
  if (bytes < sizeof(uint64_t)) {
    for (size_t at = 0; at < bytes; ++at)
      compare(uint8_t{}, at);
  } else {
    for (size_t word = 0; word < bytes / sizeof(uint64_t); ++word)
      compare(uint64_t{}, word * sizeof(uint64_t));
    compare(uint64_t{}, bytes - sizeof(uint64_t));
  }
  return difference != 0;
}

class Range {
public:
  Range(uint64_t bytes, uint64_t mask) : thread_(runningThread()), bytes_(bytes), mask_(mask) {}
  Range(const Range &) = delete;
  Range &operator=(const Range &) = delete;

  ~Range() {
    // Bring the next poll nearer, so that an epoch of large copies ends in time.
    const uint64_t work = bytes_ / kBytesWorthOneTick;
    format::StreamSlot &slot = thread_.slot();
    thread_.rangeWork += work;
    if (work > 0 && slot.pollAt > 0)
      slot.pollAt = slot.pollAt > work ? slot.pollAt - work : 1;
    slot.announced = 0;
  }

  /// Calls `work` with each piece's offset and length. A tick counts only when its piece is logged.
  template <class Work>
  void forEachPiece(Work work) {
    for (uint64_t done = 0; done < bytes_; done += kRangePieceBytes) {
      if (thread_.inEpoch)
        work(done, static_cast<uint32_t>(std::min<uint64_t>(bytes_ - done, kRangePieceBytes)));
      std::atomic_signal_fence(std::memory_order_release);
      ++thread_.slot().progress;
    }
  }

  uint8_t *mirrorOf(const uint8_t *address) {
    return thread_.mirror() + format::kMirrorOrigin + (reinterpret_cast<uint64_t>(address) & mask_);
  }

  /// Makes `mirror` equal `actual`, and logs where it did not.
  void correct(uint8_t *mirror, const uint8_t *actual, uint32_t bytes) {
    if (!differ(mirror, actual, bytes))
      return;
    const auto differsAt = [&](uint32_t at) {
      return at + 8 <= bytes ? differ(mirror + at, actual + at, 8) : differ(mirror + at, actual + at, bytes - at);
    };
    for (uint32_t first = 0; first < bytes; first += 8) {
      if (!differsAt(first))
        continue;
      uint32_t end = first + 8;
      for (uint32_t at = end; at < bytes && at < end + kEqualBytesThatEndAMiss; at += 8)
        if (differsAt(at))
          end = at + 8;
      const uint32_t length = std::min(end, bytes) - first;
      std::memcpy(mirror + first, actual + first, length);
      logMiss(thread_, thread_.slot().progress, mirror + first, first, length);
      first = end - 8;
    }
  }

private:
  Thread &thread_;
  uint64_t bytes_;
  uint64_t mask_;
};

} // namespace

/// What was read now stands at `to`, even if the two overlapped.
MEMREEL_EXPORT void __memreel_copy(const uint8_t *to, const uint8_t *from, uint64_t bytes, uint64_t mask) {
  Range range(bytes, mask);
  range.forEachPiece([&](uint64_t at, uint32_t length) { range.correct(range.mirrorOf(from + at), to + at, length); });
  range.forEachPiece([&](uint64_t at, uint32_t length) {
    std::memmove(range.mirrorOf(to + at), range.mirrorOf(from + at), length);
    // With several pieces, a later one may have taken an earlier one's place in the mirror.
    if (bytes > kRangePieceBytes)
      range.correct(range.mirrorOf(to + at), to + at, length);
  });
}

MEMREEL_EXPORT void __memreel_fill(const uint8_t *to, uint64_t byte, uint64_t bytes, uint64_t mask) {
  Range range(bytes, mask);
  range.forEachPiece(
      [&](uint64_t at, uint32_t length) { std::memset(range.mirrorOf(to + at), static_cast<int>(byte), length); });
}

MEMREEL_EXPORT void __memreel_written(const uint8_t *to, uint64_t /*unused*/, uint64_t bytes, uint64_t mask) {
  Range range(bytes, mask);
  range.forEachPiece([&](uint64_t at, uint32_t length) { range.correct(range.mirrorOf(to + at), to + at, length); });
}

} // namespace memreel::runtime
