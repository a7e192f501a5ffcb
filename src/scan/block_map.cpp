#include "scan/block_map.h"

#include <algorithm>

namespace memreel::scan {
namespace {

/// An empty block still has an address of its own.
uint64_t lastByteOf(uint64_t address, uint64_t size) { return address + std::min(size - (size != 0), ~address); }

} // namespace

bool BlockMap::PackedBlock::fits(const Block &block) {
  return block.size <= kMaxSmallBytes && block.address % (1U << kGranuleBits) == 0 && block.site >> 24 == 0 &&
         block.serial >> 40 == 0 && (block.born.tick | block.born.stamp) >> 48 == 0 && block.address < ~kPageBytes;
}

BlockMap::PackedBlock BlockMap::PackedBlock::of(const Block &block, uint64_t inPage) {
  return {static_cast<int16_t>(block.address - (inPage & ~(kPageBytes - 1))),
          static_cast<uint16_t>(block.size),
          block.slot,
          block.site,
          block.serial,
          block.born.tick,
          block.born.stream & 0xffff,
          block.born.stamp,
          block.born.stream >> 16};
}

const BlockMap::Region *BlockMap::findRegion(uint64_t number) const {
  const auto found = regions_.find(number);
  return found == regions_.end() ? nullptr : found->second.get();
}

BlockMap::Page &BlockMap::editPage(uint64_t address) {
  const uint64_t number = address >> kRegionBits;
  Region &region = regions_[number].edit(owner_);
  recentRegions_[number % recentRegions_.size()] = {number, &region};
  CopyOnWrite<Page> &page = region[pageIndexOf(address)];
  layoutVersion_ += page.get() == nullptr;
  return page.edit(owner_);
}

template <class Visit>
bool BlockMap::anyPage(uint64_t first, uint64_t last, const Visit &visit) const {
  std::vector<uint64_t> numbers;
  if ((last >> kRegionBits) - (first >> kRegionBits) < regions_.size()) {
    for (uint64_t number = first >> kRegionBits; number <= last >> kRegionBits; ++number)
      if (regions_.contains(number))
        numbers.push_back(number);
  } else {
    for (const auto &[number, region] : regions_)
      if (number >= first >> kRegionBits && number <= last >> kRegionBits)
        numbers.push_back(number);
    std::ranges::sort(numbers);
  }
  for (const uint64_t number : numbers) {
    const uint64_t lastPage = std::min(last, ((number + 1) << kRegionBits) - 1) >> kPageBits;
    for (uint64_t page = std::max(first, number << kRegionBits) >> kPageBits; page <= lastPage; ++page)
      if (pageAt(page << kPageBits) &&
          visit(std::max(first, page << kPageBits), std::min(last, (page << kPageBits) + (kPageBytes - 1))))
        return true;
  }
  return false;
}

bool BlockMap::isClearOfLarge(uint64_t address) const {
  const std::map<uint64_t, Block> *large = large_.get();
  if (!large || address - clearFirst_ < clearBytes_)
    return true;
  const auto next = large->upper_bound(address);
  const Block *before = next == large->begin() ? nullptr : &std::prev(next)->second;
  if (before && address <= lastByteOf(before->address, before->size))
    return false;
  clearFirst_ = before ? lastByteOf(before->address, before->size) + 1 : 0;
  clearBytes_ = (next == large->end() ? UINT64_MAX : next->first) - clearFirst_;
  return true;
}

const Block *BlockMap::findLarge(uint64_t address) const {
  if (isClearOfLarge(address))
    return nullptr;
  const Block &block = std::prev(large_.get()->upper_bound(address))->second;
  return block.contains(address) ? &block : nullptr;
}

bool BlockMap::mayOverlap(uint64_t address, uint64_t size) const {
  const uint64_t last = lastByteOf(address, size);
  if (large_.get() && (!isClearOfLarge(address) || last - clearFirst_ >= clearBytes_))
    return true;
  return !regions_.empty() && anyPage(address, last, [](uint64_t, uint64_t) { return true; });
}

bool BlockMap::wasFreed(uint64_t address) const {
  if (const Page *page = pageAt(address); page && page->granules[granuleOf(address)] != kNoBlock)
    return page->granules[granuleOf(address)] == kFreed;
  const std::map<uint64_t, uint64_t> *freed = freedLarge_.get();
  return freed && freed->upper_bound(address) != freed->begin() &&
         address <= std::prev(freed->upper_bound(address))->second;
}

void BlockMap::insert(const Block &block, std::vector<Block> &displaced) {
  if (!isClearOfLarge(block.address)) {
    const std::optional<Block> stale = eraseLarge(block.address);
    hasNested_ |= !stale;
    if (stale)
      displaced.push_back(*stale);
  }
  if (PackedBlock::fits(block))
    return insertSmall(block, displaced);
  if (const std::optional<Block> stale = erase(block.address))
    displaced.push_back(*stale);
  std::map<uint64_t, Block> &large = large_.edit(owner_);
  large.emplace(block.address, block);
  clearBytes_ = 0;
  ++layoutVersion_;
}

void BlockMap::insertSmall(const Block &block, std::vector<Block> &displaced) {
  const uint64_t last = lastByteOf(block.address, block.size);
  for (uint64_t first = block.address; first <= last; first = (first | (kPageBytes - 1)) + 1) {
    Page &page = editPage(first);
    const std::span<uint16_t> granules(&page.granules[granuleOf(first)],
                                       &page.granules[granuleOf(std::min(last, first | (kPageBytes - 1)))] + 1);
    if (std::ranges::max(granules) >= kFirstBlock) [[unlikely]]
      for (const uint16_t &entry : granules)
        if (entry >= kFirstBlock)
          eraseSmall(displaced.emplace_back(page.blocks[entry - kFirstBlock].unpack(first)), kNoBlock);

    std::vector<PackedBlock> &blocks = page.storage.edit(owner_);
    uint16_t entry = kFirstBlock + blocks.size();
    if (page.unusedEntries.empty()) {
      // Doubling would waste up to half of the memory, with millions of blocks.
      if (blocks.size() == blocks.capacity())
        blocks.reserve(blocks.size() + std::clamp<size_t>(blocks.size(), 8, 64));
      blocks.push_back(PackedBlock::of(block, first));
    } else {
      entry = page.unusedEntries.back();
      page.unusedEntries.pop_back();
      blocks[entry - kFirstBlock] = PackedBlock::of(block, first);
    }
    page.blocks = blocks.data();
    std::ranges::fill(granules, entry);
  }
}

void BlockMap::eraseSmall(const Block &block, uint16_t leaving) {
  const uint64_t last = lastByteOf(block.address, block.size);
  for (uint64_t first = block.address; first <= last; first = (first | (kPageBytes - 1)) + 1) {
    Page &page = editPage(first);
    page.unusedEntries.push_back(page.granules[granuleOf(first)]);
    std::fill(&page.granules[granuleOf(first)], &page.granules[granuleOf(std::min(last, first | (kPageBytes - 1)))] + 1,
              leaving);
  }
}

std::optional<Block> BlockMap::eraseLarge(uint64_t address) {
  if (!large_.get() || !large_.get()->contains(address))
    return std::nullopt;
  ++layoutVersion_;
  return large_.edit(owner_).extract(address).mapped();
}

std::optional<Block> BlockMap::erase(uint64_t address) {
  const Page *page = pageAt(address);
  if (const uint16_t entry = page ? page->granules[granuleOf(address)] : kNoBlock; entry >= kFirstBlock)
    if (const Block block = page->blocks[entry - kFirstBlock].unpack(address); block.address == address) {
      eraseSmall(block, kFreed);
      return block;
    }
  const std::optional<Block> block = eraseLarge(address);
  if (block && block->size != 0) {
    forgetFreedLarge(address, lastByteOf(address, block->size));
    freedLarge_.edit(owner_).emplace(address, lastByteOf(address, block->size));
  }
  return block;
}

void BlockMap::forgetFreedLarge(uint64_t first, uint64_t last) {
  if (!freedLarge_.get())
    return;
  std::map<uint64_t, uint64_t> &freed = freedLarge_.edit(owner_);
  auto next = freed.upper_bound(first);
  if (next != freed.begin() && std::prev(next)->second >= first)
    --next;
  while (next != freed.end() && next->first <= last) {
    const auto [start, end] = *next;
    next = freed.erase(next);
    if (start < first)
      freed.emplace(start, first - 1);
    if (end > last)
      next = freed.emplace(last + 1, end).first;
  }
}

void BlockMap::clear(uint64_t address, uint64_t size, std::vector<Block> &erased) {
  if (size == 0)
    return;
  const uint64_t last = lastByteOf(address, size);
  anyPage(address, last, [&](uint64_t first, uint64_t lastInPage) {
    Page &page = editPage(first);
    for (uint16_t &entry : std::span(&page.granules[granuleOf(first)], &page.granules[granuleOf(lastInPage)] + 1))
      if (entry == kFreed)
        entry = kNoBlock;
      else if (entry >= kFirstBlock && page.blocks[entry - kFirstBlock].unpack(first).address >= address)
        eraseSmall(erased.emplace_back(page.blocks[entry - kFirstBlock].unpack(first)), kNoBlock);
    return false;
  });
  while (const std::map<uint64_t, Block> *large = large_.get()) {
    const auto next = large->lower_bound(address);
    if (next == large->end() || next->first > last)
      break;
    eraseLarge(erased.emplace_back(next->second).address);
  }
  forgetFreedLarge(address, last);
}

} // namespace memreel::scan
