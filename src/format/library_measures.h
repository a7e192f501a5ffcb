// What the models of library calls and the runtime's measuring functions agree on.
#pragma once

#include <cstdint>

namespace memreel::abi {

// For __memreel_compared_bytes.
inline constexpr uint64_t kComparesStrings = 1;
inline constexpr uint64_t kIgnoresCase = 2;
inline constexpr uint64_t kComparesWide = 4;

/// In place of a base, for __memreel_number_bytes.
inline constexpr int64_t kFloatingPoint = -1;

// What kind of format string a function takes.
inline constexpr uint64_t kScans = 1;
inline constexpr uint64_t kWideFormat = 2;

/// What __memreel_truncated_receive says that a call with MSG_TRUNC did to its buffer.
enum TruncatedReceive : int64_t { kKeptData, kDiscardedData, kUnknownSocket };

} // namespace memreel::abi
