// Puts text and numbers into a line quickly. Each function returns the end of what it wrote.
#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace memreel::exporting {

/// Enough for a line with an address and two other numbers.
inline constexpr size_t kLineRoom = 64;
inline constexpr int kMaxDigits = 20;

inline char *put(char *out, std::string_view text) { return std::copy(text.begin(), text.end(), out); }

/// All eight hexadecimal digits at once, in the order in which they are written.
inline uint64_t hexDigits(uint32_t number) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  uint64_t digits = number;
  digits = (digits | digits << 16) & 0x0000ffff0000ffff;
  digits = (digits | digits << 8) & 0x00ff00ff00ff00ff;
  digits = (digits | digits << 4) & 0x0f0f0f0f0f0f0f0f;
  const uint64_t letters = (digits + 6 * kOnes) >> 4 & kOnes;
  return __builtin_bswap64(digits + '0' * kOnes + letters * ('a' - '0' - 10));
}

/// Needs room for 16 digits, however few it keeps.
inline char *putHex(char *out, uint64_t number, int leastDigits = 1) {
  const int count = std::max(leastDigits, (67 - std::countl_zero(number)) / 4);
  number <<= 64 - 4 * count;
  const uint64_t high = hexDigits(number >> 32);
  std::memcpy(out, &high, sizeof high);
  if (count > 8) {
    const uint64_t low = hexDigits(number);
    std::memcpy(out + sizeof high, &low, sizeof low);
  }
  return out + count;
}

inline char *putDecimal(char *out, uint64_t number) { return std::to_chars(out, out + kMaxDigits, number).ptr; }

} // namespace memreel::exporting
