#include "format/file.h"

#include <cstddef>
#include <xxhash.h>

namespace memreel::format {

uint64_t sumOf(const FileHeader &header) { return XXH3_64bits(&header, offsetof(FileHeader, sum)); }

uint64_t sumOf(const ChunkHeader &header, uint64_t salt) {
  return XXH3_64bits_withSeed(&header, offsetof(ChunkHeader, headerSum), salt);
}

uint64_t sumOf(std::span<const uint8_t> body) { return XXH3_64bits(body.data(), body.size()); }

} // namespace memreel::format
