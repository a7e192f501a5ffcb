// A tag for each byte of a word. The bytes mostly have the same one, which then takes no room besides the handle.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

namespace memreel::analysis {

/// A handle starts as zero. Tags have 31 bits, and a mask has a bit for each byte.
class ByteTags {
public:
  uint32_t get(uint32_t handle, unsigned byte) const { return isSplit(handle) ? splitOf(handle)[byte] : handle; }

  /// The bytes that have this tag, which one of them must have.
  uint8_t bytesWith(uint32_t handle, uint32_t tag) const {
    return isSplit(handle) ? matches(splitOf(handle), tag) : 0xff;
  }

  /// Tags the bytes of `mask`. Of the others, only those of `wanted` keep their tags for sure.
  void set(uint32_t &handle, uint8_t mask, uint8_t wanted, uint32_t tag) {
    if (!isSplit(handle) && ((wanted & ~mask) == 0 || handle == tag)) [[likely]]
      handle = tag;
    else
      setApart(handle, mask, wanted, tag);
  }

  void clear(uint32_t &handle) { set(handle, 0xff, 0, 0); }
  uint64_t bytes() const { return used_ * sizeof(Split); }

private:
  static constexpr uint32_t kSplit = 1U << 31;
  static constexpr uint32_t kChunk = 4096;
  using Split = std::array<uint32_t, 8>;

  static bool isSplit(uint32_t handle) { return handle & kSplit; }
  Split &splitOf(uint32_t handle) const { return (*chunks_[(handle - kSplit) / kChunk])[handle % kChunk]; }
  static uint8_t matches(const Split &split, uint32_t tag) {
    uint32_t mask = 0;
    for (unsigned byte = 0; byte < split.size(); ++byte)
      mask |= split[byte] == tag ? 1U << byte : 0;
    return mask;
  }
  void setApart(uint32_t &handle, uint8_t mask, uint8_t wanted, uint32_t tag);
  uint32_t allocate();

  std::vector<std::unique_ptr<std::array<Split, kChunk>>> chunks_;
  uint32_t made_ = 0;
  uint32_t used_ = 0;
  uint32_t free_ = 0; // a handle; each free split holds the next one first
};

} // namespace memreel::analysis
