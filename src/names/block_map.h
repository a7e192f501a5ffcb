// Live blocks that do not overlap, by any of their addresses.
#pragma once

#include "names/extent.h"

#include <deque>
#include <map>
#include <tsl/robin_map.h>

namespace memreel::names {

/// A pointer to a block stays good for a `contains` test: a block that has gone has size zero, or is another by now.
class BlockMap {
public:
  /// Small blocks are found through a table with an entry for each 16 bytes, unless they are to be erased by range.
  explicit BlockMap(bool erasesRanges) : erasesRanges_(erasesRanges) {}

  const Extent *find(uint64_t address) {
    if (const Page *page = findPage(address >> kPageBits))
      if (const Extent *block = (*page)[granuleOf(address)]; block && block->contains(address))
        return block;
    return tree_.empty() ? nullptr : findInTree(address);
  }
  const Extent &insert(const Extent &block);
  /// The block that starts there.
  std::optional<Extent> erase(uint64_t address);
  /// Those that start in the range.
  void erase(uint64_t address, uint64_t size);

private:
  static constexpr unsigned kGranuleBits = 4;
  static constexpr unsigned kPageBits = 14;
  static constexpr uint64_t kMaxSmallBytes = 2048;
  using Page = std::array<Extent *, 1U << (kPageBits - kGranuleBits)>;
  struct Mix {
    size_t operator()(uint64_t number) const { return number * 0x9e3779b97f4a7c15 >> 24; }
  };

  static size_t granuleOf(uint64_t address) { return (address >> kGranuleBits) % std::tuple_size_v<Page>; }
  Page *findPage(uint64_t number) const {
    const auto found = pages_.find(number);
    return found == pages_.end() ? nullptr : found->second.get();
  }
  bool isSmall(const Extent &block) const;
  const Extent *findInTree(uint64_t address) const;
  void setGranules(const Extent &block, Extent *value);
  Extent recycle(Extent *block);

  bool erasesRanges_;
  tsl::robin_map<uint64_t, std::unique_ptr<Page>, Mix> pages_;
  std::map<uint64_t, Extent *> tree_;
  std::deque<Extent> blocks_;
  std::vector<Extent *> unused_;
};

} // namespace memreel::names
