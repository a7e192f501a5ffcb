#include "format/section.h"

#include "support/zstd.h"

#include <algorithm>
#include <lz4.h>

namespace memreel::format {
namespace {

enum class Method : uint8_t { Raw, Lz4, Zstd };

constexpr size_t kLeastWorthCompressing = 32;
constexpr size_t kLongSectionBytes = 64U << 10;
// No input expands by more, so a tiny file cannot make a reader allocate much.
constexpr uint64_t kGreatestLz4Ratio = 255;
constexpr uint64_t kGreatestZstdRatio = 1U << 16;

/// Zero if the result does not fit.
size_t compress(std::span<const uint8_t> bytes, std::span<uint8_t> room, Effort effort) {
  // lz4 gives up as soon as it runs out of room, and is quick on what it shrinks this much.
  if (effort == Effort::Least)
    room = room.first(room.size() / 12);
  if (effort != Effort::Normal)
    return LZ4_compress_default(reinterpret_cast<const char *>(bytes.data()), reinterpret_cast<char *>(room.data()),
                                static_cast<int>(bytes.size()), static_cast<int>(room.size()));
  // On the benchmark's logs, level 3 takes half as long again to save a twentieth, and short matches only cost.
  return support::zstdCompress(bytes, room, 1, bytes.size() >= kLongSectionBytes ? 7 : 0);
}

bool expand(Method method, std::span<const uint8_t> stored, std::span<uint8_t> bytes) {
  if (method == Method::Lz4)
    return LZ4_decompress_safe(reinterpret_cast<const char *>(stored.data()), reinterpret_cast<char *>(bytes.data()),
                               static_cast<int>(stored.size()),
                               static_cast<int>(bytes.size())) == static_cast<int>(bytes.size());
  return support::zstdExpand(stored, bytes) == bytes.size();
}

} // namespace

void appendSection(std::vector<uint8_t> &body, std::span<const uint8_t> bytes, Effort effort) {
  thread_local std::vector<uint8_t> packed;
  size_t packedBytes = 0;
  if (bytes.size() >= kLeastWorthCompressing) {
    packed.resize(std::max(packed.size(), bytes.size()));
    packedBytes = compress(bytes, std::span(packed).first(bytes.size() - 8), effort);
  }
  Method packer = effort == Effort::Normal ? Method::Zstd : Method::Lz4;
  body.push_back(static_cast<uint8_t>(packedBytes == 0 ? Method::Raw : packer));
  appendVarint(body, bytes.size());
  if (packedBytes != 0) {
    appendVarint(body, packedBytes);
    bytes = std::span(packed).first(packedBytes);
  }
  appendBytes(body, bytes);
}

void readSection(BodyReader &body, uint64_t limit, std::vector<uint8_t> &bytes) {
  auto method = body.fixed<Method>();
  uint64_t size = body.varintUpTo(limit);
  if (method == Method::Raw) {
    std::span<const uint8_t> stored = body.take(size);
    bytes.assign(stored.begin(), stored.end());
    return;
  }
  if (method != Method::Lz4 && method != Method::Zstd)
    throw BadChunk("its compression is unknown");
  std::span<const uint8_t> stored = body.take(body.varintUpTo(size));
  if (size == 0 || size > stored.size() * (method == Method::Lz4 ? kGreatestLz4Ratio : kGreatestZstdRatio))
    throw BadChunk("a section's size is impossible");
  bytes.resize(size);
  if (!expand(method, stored, bytes))
    throw BadChunk("it does not decompress");
}

} // namespace memreel::format
