#include "replay/sieve.h"

#include <algorithm>
#include <cstring>

namespace memreel::replay {
namespace {

template <class Lane>
bool hasLane(std::span<const uint8_t> value, std::span<const uint64_t> wanted) {
  return std::ranges::any_of(wanted, [&](uint64_t one) {
    // With no early exit, the compiler can compare many lanes at once.
    bool found = false;
    for (size_t i = 0; i < value.size() / sizeof(Lane); ++i) {
      Lane lane;
      std::memcpy(&lane, value.data() + i * sizeof lane, sizeof lane);
      found |= lane == static_cast<Lane>(one);
    }
    return found;
  });
}

} // namespace

bool ValueTest::passes(uint64_t address, std::span<const uint8_t> value) const {
  if (laneBytes == 0 || (value.size() > laneBytes && address % laneBytes != 0))
    return true;
  const auto lanes = std::span(wanted).first(count);
  switch (laneBytes) {
  case 1:
    return hasLane<uint8_t>(value, lanes);
  case 2:
    return hasLane<uint16_t>(value, lanes);
  case 4:
    return hasLane<uint32_t>(value, lanes);
  default:
    return hasLane<uint64_t>(value, lanes);
  }
}

} // namespace memreel::replay
