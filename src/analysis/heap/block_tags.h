// What `heap` remembers of each live block, in about 20 bytes. Blocks that lie together are kept together, since
// programs use them together.
#pragma once

#include "analysis/shadow.h"

#include <set>

namespace memreel::analysis {

struct BlockTag {
  uint64_t size = 0;
  uint64_t born = 0; // in accesses
  uint32_t row = 0;
  bool read = false;
  bool written = false;
};

/// By the globalAddress at which a block starts.
class BlockTags {
public:
  /// A tag as it is kept. It is valid until the next `add` or `remove`.
  struct Packed {
    uint64_t born : 62;
    uint64_t read : 1;
    uint64_t written : 1;
    uint32_t row;
    uint32_t offset : 9; // in its bucket
    uint32_t size : 23;  // or kLargeSize
  };

  Packed *find(uint64_t address) {
    if (Bucket *bucket = buckets_.at(address / kBucketBytes, false))
      for (Packed &tag : *bucket)
        if (tag.offset == address % kBucketBytes)
          return &tag;
    return nullptr;
  }

  /// The block that holds the address. The first call makes an index, which more than triples the memory in use.
  Packed *findAround(uint64_t address) {
    if (!starts_) {
      starts_.emplace();
      forAll([&](uint64_t start, const BlockTag &) { starts_->insert(starts_->end(), start); });
    }
    const auto after = starts_->upper_bound(address);
    if (after == starts_->begin())
      return nullptr;
    const uint64_t start = *std::prev(after);
    Packed *tag = find(start);
    return address - start < unpack(start, *tag).size ? tag : nullptr;
  }

  /// No block may start there yet.
  void add(uint64_t address, const BlockTag &tag) {
    if (tag.size >= kLargeSize)
      largeSizes_[address] = tag.size;
    if (starts_)
      starts_->insert(address);
    buckets_.at(address / kBucketBytes)
        ->push_back({tag.born, tag.read, tag.written, tag.row, static_cast<uint32_t>(address % kBucketBytes),
                     static_cast<uint32_t>(std::min(tag.size, kLargeSize))});
  }

  std::optional<BlockTag> remove(uint64_t address) {
    Packed *packed = find(address);
    if (!packed)
      return std::nullopt;
    const BlockTag tag = unpack(address, *packed);
    if (tag.size >= kLargeSize)
      largeSizes_.erase(address);
    if (starts_)
      starts_->erase(address);
    Bucket &bucket = *buckets_.at(address / kBucketBytes);
    *packed = bucket.back();
    bucket.pop_back();
    return tag;
  }

  /// Calls `visit(start, tag)` for each block.
  template <class Visit>
  void forAll(const Visit &visit) {
    buckets_.forAll([&](uint64_t index, const Bucket &bucket) {
      for (const Packed &packed : bucket) {
        const uint64_t start = index * kBucketBytes + packed.offset;
        visit(start, unpack(start, packed));
      }
    });
  }

private:
  static constexpr uint64_t kBucketBytes = 512;
  static constexpr uint64_t kLargeSize = (1 << 23) - 1;
  using Bucket = std::vector<Packed>;

  BlockTag unpack(uint64_t address, const Packed &packed) const {
    return {packed.size == kLargeSize ? largeSizes_.at(address) : packed.size, packed.born, packed.row,
            packed.read != 0, packed.written != 0};
  }

  Shadow<Bucket, 32> buckets_;
  tsl::robin_map<uint64_t, uint64_t, MixingHash> largeSizes_;
  std::optional<std::set<uint64_t>> starts_;
};

} // namespace memreel::analysis
