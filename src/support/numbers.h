// Numbers as people write them on a command line.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace memreel::support {

/// Decimal, or hexadecimal after "0x".
std::optional<uint64_t> parseNumber(std::string_view text);
/// A number of bytes, or a number with K, M, G or T, which count in powers of 1024: "64K", "1.5G", "100MiB", "2 mb".
std::optional<uint64_t> parseSize(std::string_view text);

} // namespace memreel::support
