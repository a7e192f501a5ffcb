#include "analysis/waste/byte_tags.h"

#include <utility>

namespace memreel::analysis {

uint32_t ByteTags::allocate() {
  ++used_;
  if (free_ != 0)
    return std::exchange(free_, splitOf(free_)[0]);
  if (made_ % kChunk == 0)
    chunks_.push_back(std::make_unique<std::array<Split, kChunk>>());
  return kSplit | made_++;
}

void ByteTags::setApart(uint32_t &handle, uint8_t mask, uint8_t wanted, uint32_t tag) {
  static constexpr auto kLanes = [] {
    std::array<Split, 256> lanes{};
    for (unsigned bits = 0; bits < lanes.size(); ++bits)
      for (unsigned byte = 0; byte < 8; ++byte)
        lanes[bits][byte] = bits >> byte & 1 ? UINT32_MAX : 0;
    return lanes;
  }();
  Split tags;
  if (isSplit(handle)) {
    tags = splitOf(handle);
  } else {
    tags.fill(handle);
    handle = allocate();
  }
  uint32_t differences = 0;
  for (unsigned byte = 0; byte < tags.size(); ++byte) {
    tags[byte] ^= (tags[byte] ^ tag) & kLanes[mask][byte];
    differences |= (tags[byte] ^ tag) & kLanes[wanted][byte];
  }
  if (differences != 0) {
    splitOf(handle) = tags;
    return;
  }
  splitOf(handle)[0] = std::exchange(free_, handle);
  --used_;
  handle = tag;
}

} // namespace memreel::analysis
