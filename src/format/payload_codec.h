// Takes the arguments and results of untraced calls out of a buffer's payloads. As distances from the last of their
// kind they are a byte or two each, which spares the compressor most of its work on programs that call a lot.
#pragma once

#include "format/section.h"

namespace memreel::format {

/// Any keys and payload survive, even ones that do not fit each other.
void encodePayload(std::vector<uint8_t> &body, std::span<const uint32_t> steps, std::span<const uint8_t> payload,
                   Effort effort);
/// A step is a key less the tick of the key before it.
void decodePayload(BodyReader &body, std::span<const uint32_t> steps, uint64_t limit, std::vector<uint8_t> &payload);

} // namespace memreel::format
