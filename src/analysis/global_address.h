// Addresses that tell processes apart, for models that follow the memory of all processes at once.
#pragma once

#include <cstdint>

namespace memreel::analysis {

/// Linux hands out no higher address unless a program asks for one.
inline constexpr uint64_t kAddressSpace = uint64_t{1} << 48;
/// Processes whose ids differ by a multiple of this share their global addresses. Commands warn of that.
inline constexpr uint32_t kAddressSpaces = 1 << 15;

inline uint64_t localAddress(uint64_t address) { return address % kAddressSpace; }

/// It has 63 bits.
inline uint64_t globalAddress(uint32_t process, uint64_t address) {
  return localAddress(address) | process % kAddressSpaces * kAddressSpace;
}

} // namespace memreel::analysis
