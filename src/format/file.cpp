#include "format/file.h"

#include <cstddef>

// This header makes the same calls pick the widest instructions that the processor has. Debian ships it on x86-64.
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>
#else
#include <xxhash.h>
#endif

namespace memreel::format {

uint64_t sumOf(const FileHeader &header) { return XXH3_64bits(&header, offsetof(FileHeader, sum)); }

uint64_t sumOf(const ChunkHeader &header, uint64_t salt) {
  return XXH3_64bits_withSeed(&header, offsetof(ChunkHeader, headerSum), salt);
}

uint64_t sumOf(std::span<const uint8_t> body) { return XXH3_64bits(body.data(), body.size()); }

} // namespace memreel::format
