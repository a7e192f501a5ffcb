// The lines that cache and DRAM simulators read. None of them allows a heading or a comment.
#pragma once

#include "output/block.h"

#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>

namespace memreel::output {

struct MemoryRequest {
  uint64_t address = 0;
  uint64_t size = 0;
  uint64_t cycle = 0;
  bool isWrite = false;
};

namespace simulator_lines {

inline constexpr size_t kRoom = 64;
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

} // namespace simulator_lines

/// Dinero IV's extended din. Its parser keeps the size in 16 bits.
struct DinLines {
  static constexpr uint64_t kMaxSize = 0x8000;
  static constexpr bool kHasSize = true;

  static void append(Block &block, const MemoryRequest &request) {
    using namespace simulator_lines;
    char *out = put(block.room(kRoom), request.isWrite ? "w " : "r ");
    block.extendTo(put(putHex(put(putHex(out, request.address), " "), request.size), "\n"));
  }
};

/// What `valgrind --tool=lackey --trace-mem=yes` prints for data.
struct LackeyLines {
  static constexpr uint64_t kMaxSize = UINT64_MAX;
  static constexpr bool kHasSize = true;

  static void append(Block &block, const MemoryRequest &request) {
    using namespace simulator_lines;
    char *out = put(block.room(kRoom), request.isWrite ? " S " : " L ");
    block.extendTo(put(putDecimal(put(putHex(out, request.address, 8), ","), request.size), "\n"));
  }
};

/// Ramulator 2's LoadStoreTrace.
struct RamulatorLines {
  static constexpr bool kHasSize = false;

  static void append(Block &block, const MemoryRequest &request) {
    using namespace simulator_lines;
    block.extendTo(put(putHex(put(block.room(kRoom), request.isWrite ? "ST 0x" : "LD 0x"), request.address), "\n"));
  }
};

struct DramsimLines {
  static constexpr bool kHasSize = false;

  static void append(Block &block, const MemoryRequest &request) {
    using namespace simulator_lines;
    char *out = putHex(put(block.room(kRoom), "0x"), request.address);
    out = request.isWrite ? put(out, " WRITE ") : put(out, " READ ");
    block.extendTo(put(putDecimal(out, request.cycle), "\n"));
  }
};

} // namespace memreel::output
