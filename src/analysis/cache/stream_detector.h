// The half of a prefetcher that follows a core's misses from one line of a page to the next, whatever code makes them.
#pragma once

#include "support/hash.h"

#include <array>

namespace memreel::analysis {

class StreamDetector {
public:
  /// Hears of each L1 miss. Returns whether the two misses before it in its page led straight to it.
  bool predicts(uint64_t address, uint32_t lineBytes) {
    Stream &stream = streams_[support::hashToBits(address / kPageBytes, kStreamBits)];
    const auto step = static_cast<int64_t>(address - stream.last);
    const bool isPredicted = step == stream.step && (step == lineBytes || step == -int64_t{lineBytes});
    stream = {address, step};
    return isPredicted;
  }

private:
  static constexpr uint64_t kPageBytes = 4096;
  static constexpr unsigned kStreamBits = 6;

  struct Stream {
    uint64_t last = 0;
    int64_t step = 0;
  };
  std::array<Stream, 1U << kStreamBits> streams_{};
};

} // namespace memreel::analysis
