// Compression with zstd. Each thread keeps one context for each direction, since making one costs more than a short
// input does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace memreel::support {

/// Room that is enough for any input of this size.
size_t zstdBound(size_t inputBytes);

/// Returns the compressed size, or 0 if it does not fit in `room`. A `minMatch` of 0 leaves the choice to the level.
size_t zstdCompress(std::span<const uint8_t> input, std::span<uint8_t> room, int level, int minMatch = 0);

/// Returns the expanded size. Empty if `compressed` is damaged, or does not fit in `room`.
std::optional<size_t> zstdExpand(std::span<const uint8_t> compressed, std::span<uint8_t> room);

} // namespace memreel::support
