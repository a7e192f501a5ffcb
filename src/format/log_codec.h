// The body of a Log chunk.
#pragma once

#include "format/section.h"

namespace memreel::format {

/// Takes the keys as they lie in a buffer: the last one first.
void encodeLog(std::vector<uint8_t> &body, uint64_t firstTick, std::span<const uint32_t> backwardKeys,
               std::span<const uint8_t> payload, Effort effort);
void decodeLog(std::span<const uint8_t> body, uint64_t firstTick, std::vector<uint32_t> &keys,
               std::vector<uint8_t> &payload);

} // namespace memreel::format
