// Live heap blocks, by any of their addresses. A small block takes 32 bytes here, and a table with an entry for each 8
// bytes of the heap finds it in constant time. Copies share all that they have not changed.
#pragma once

#include "scan/copy_on_write.h"
#include "scan/instant.h"
#include "support/hash.h"

#include <array>
#include <map>
#include <tsl/robin_map.h>

namespace memreel::scan {

struct Block {
  uint64_t address = 0;
  uint64_t size = 0;
  Instant born;
  uint64_t serial = 0; // from 1, among the blocks of its site's counter
  uint32_t site = 0;   // see AllocationSites
  /// From 1, and unique among the live blocks of its process. It is used again after a release, so it stays small.
  uint32_t slot = 0;

  bool contains(uint64_t byte) const { return byte - address < size; }
};

/// Belongs to one thread at a time.
class BlockMap {
public:
  /// Finds most blocks of up to kMaxSmallBytes. `findLarge` finds all the others.
  bool findSmall(uint64_t address, Block &block) const {
    const Page *page = pageAt(address);
    const uint16_t entry = page ? page->granules[granuleOf(address)] : kNoBlock;
    if (entry <= kFreed)
      return false;
    block = page->blocks[entry - kFirstBlock].unpack(address);
    return block.contains(address);
  }
  const Block *findLarge(uint64_t address) const;
  /// False only if no block overlaps these bytes, and none has since `layoutVersion` last changed.
  bool mayOverlap(uint64_t address, uint64_t size) const;
  /// Whether the address lies in a block that has been erased as freed, and that no small block has replaced.
  bool wasFreed(uint64_t address) const;
  /// Changes when a large block comes or goes, and when small ones first reach a page.
  uint64_t layoutVersion() const { return layoutVersion_; }
  /// Whether a block has ever been inserted inside a large one.
  bool hasNested() const { return hasNested_; }

  /// Adds to `displaced` the blocks whose release was never noted: small ones that it overlaps, or one at its address.
  void insert(const Block &block, std::vector<Block> &displaced);
  /// Takes out the block that starts there, and marks its bytes as freed.
  std::optional<Block> erase(uint64_t address);
  /// Takes out those that start in the range, and leaves no byte there marked as freed.
  void clear(uint64_t address, uint64_t size, std::vector<Block> &erased);

private:
  static constexpr unsigned kGranuleBits = 3;
  static constexpr unsigned kPageBits = 14;
  static constexpr unsigned kRegionBits = 22;
  static constexpr uint64_t kPageBytes = uint64_t{1} << kPageBits;
  static constexpr uint64_t kMaxSmallBytes = 4096;
  // What a granule holds: one of the first two, or kFirstBlock plus an index in the page's blocks.
  static constexpr uint16_t kNoBlock = 0;
  static constexpr uint16_t kFreed = 1;
  static constexpr uint16_t kFirstBlock = 2;

  struct PackedBlock {
    int16_t offset; // from the start of the page; negative for a block that starts in the page before
    uint16_t size;
    uint32_t slot;
    uint64_t site : 24;
    uint64_t serial : 40;
    uint64_t tick : 48;
    uint64_t streamLow : 16;
    uint64_t stamp : 48;
    uint64_t streamHigh : 16;

    static bool fits(const Block &block);
    static PackedBlock of(const Block &block, uint64_t inPage);
    Block unpack(uint64_t inPage) const {
      return {(inPage & ~(kPageBytes - 1)) + offset,
              size,
              {stamp, static_cast<uint32_t>(uint32_t{static_cast<uint16_t>(streamHigh)} << 16 | streamLow), tick},
              serial,
              static_cast<uint32_t>(site),
              slot};
    }
  };
  static_assert(sizeof(PackedBlock) == 32);

  /// A release changes only the granules, so the blocks stay shared until the next allocation here.
  struct Page {
    const PackedBlock *blocks = nullptr; // the data of `storage`
    std::array<uint16_t, (kPageBytes >> kGranuleBits)> granules{};
    CopyOnWrite<std::vector<PackedBlock>> storage;
    std::vector<uint16_t> unusedEntries;
  };
  using Region = std::array<CopyOnWrite<Page>, size_t{1} << (kRegionBits - kPageBits)>;
  struct RecentRegion {
    uint64_t number = UINT64_MAX;
    const Region *region = nullptr;
  };

  static size_t granuleOf(uint64_t address) { return (address & (kPageBytes - 1)) >> kGranuleBits; }
  static size_t pageIndexOf(uint64_t address) { return (address >> kPageBits) % std::tuple_size_v<Region>; }
  const Page *pageAt(uint64_t address) const {
    const uint64_t number = address >> kRegionBits;
    RecentRegion &recent = recentRegions_[number % recentRegions_.size()];
    if (recent.number != number) [[unlikely]]
      recent = {number, findRegion(number)};
    return recent.region ? (*recent.region)[pageIndexOf(address)].get() : nullptr;
  }
  const Region *findRegion(uint64_t number) const;
  Page &editPage(uint64_t address);
  /// Calls `visit(first, last)` for each page that exists in a range, with the range's bytes there, until that is true.
  template <class Visit>
  bool anyPage(uint64_t first, uint64_t last, const Visit &visit) const;

  void insertSmall(const Block &block, std::vector<Block> &displaced);
  void eraseSmall(const Block &block, uint16_t leaving);
  std::optional<Block> eraseLarge(uint64_t address);
  bool isClearOfLarge(uint64_t address) const;
  void forgetFreedLarge(uint64_t first, uint64_t last);

  Owner owner_;
  tsl::robin_map<uint64_t, CopyOnWrite<Region>, support::NumberHash> regions_;
  mutable std::array<RecentRegion, 64> recentRegions_{};
  CopyOnWrite<std::map<uint64_t, Block>> large_;
  CopyOnWrite<std::map<uint64_t, uint64_t>> freedLarge_; // from the first byte of each range to its last
  // Addresses that are known to lie in no large block, and to start none.
  mutable uint64_t clearFirst_ = 0;
  mutable uint64_t clearBytes_ = 0;
  uint64_t layoutVersion_ = 0;
  bool hasNested_ = false;
};

} // namespace memreel::scan
