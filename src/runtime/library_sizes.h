// Reads strings of `width` bytes to a character without calling the C library.
#pragma once

#include <cstdint>

namespace memreel::runtime {

inline constexpr uint64_t kSmallestPageBytes = 4096;

uint32_t characterAt(uint64_t address, uint64_t width);
/// In characters, as strnlen, and zero for null.
uint64_t stringLength(uint64_t text, uint64_t limit, uint64_t width);

} // namespace memreel::runtime
