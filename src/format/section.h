// A section: bytes within a chunk's body that are compressed on their own.
#pragma once

#include "format/chunk_bytes.h"

namespace memreel::format {

/// How much time may go into making a section small.
enum class Effort : uint8_t {
  Least,  // left as it is, unless lz4 makes very little of it
  Low,    // lz4
  Normal, // zstd
};

void appendSection(std::vector<uint8_t> &body, std::span<const uint8_t> bytes, Effort effort);
/// Replaces `bytes` with the next section, which may hold at most `limit`.
void readSection(BodyReader &body, uint64_t limit, std::vector<uint8_t> &bytes);

} // namespace memreel::format
