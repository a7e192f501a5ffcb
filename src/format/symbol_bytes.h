// Lets one byte stand for a value that a chunk has spelled out before.
#pragma once

#include <array>
#include <cstdint>

namespace memreel::format {

/// The symbol of a value that follows in full.
inline constexpr uint8_t kSpelledOut = 255;

/// The first values that are spelled out, by symbol.
template <class Value>
struct SymbolBytes {
  std::array<Value, kSpelledOut> known{};
  uint8_t count = 0;

  /// Returns whether there was room.
  bool add(const Value &value) {
    if (count == kSpelledOut)
      return false;
    known[count++] = value;
    return true;
  }
};

} // namespace memreel::format
