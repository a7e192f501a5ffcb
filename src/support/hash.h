// Fibonacci hashing, for tables whose keys are addresses or other numbers with regular low bits.
#pragma once

#include <cstddef>
#include <cstdint>

namespace memreel::support {

/// 2^64 divided by the golden ratio. In a product with it, the high bits depend on every bit of the other factor.
inline constexpr uint64_t kHashMultiplier = 0x9e3779b97f4a7c15;

/// A number below 2^bits, for `bits` from 1 to 64.
constexpr uint64_t hashToBits(uint64_t key, unsigned bits) { return key * kHashMultiplier >> (64 - bits); }

/// For hash maps that pick a bucket by the low bits of the hash, as tsl::robin_map does.
struct NumberHash {
  size_t operator()(uint64_t key) const { return hashToBits(key, 32); }
};

} // namespace memreel::support
