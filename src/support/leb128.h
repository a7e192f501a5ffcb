// Unsigned LEB128: seven bits to a byte, lowest first, with the top bit set in all bytes but the last.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace memreel::support {

inline constexpr size_t kMaxLeb128Bytes = 10;

/// Returns the end of what it has written.
inline uint8_t *putLeb128(uint8_t *out, uint64_t value) {
  for (; value >= 0x80; value >>= 7)
    *out++ = static_cast<uint8_t>(value | 0x80);
  *out = static_cast<uint8_t>(value);
  return out + 1;
}

/// `bytes` is a string or a vector of bytes.
template <class Bytes>
void appendLeb128(Bytes &bytes, uint64_t value) {
  using Byte = Bytes::value_type;
  for (; value >= 0x80; value >>= 7)
    bytes.push_back(static_cast<Byte>(value | 0x80));
  bytes.push_back(static_cast<Byte>(value));
}

/// Removes a number from the front of `bytes`. Empty if they end inside it, or if it is longer than ten bytes.
inline std::optional<uint64_t> takeLeb128(std::span<const uint8_t> &bytes) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const uint8_t byte = bytes.front();
    bytes = bytes.subspan(1);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80)
      return value;
  }
  return std::nullopt;
}

} // namespace memreel::support
