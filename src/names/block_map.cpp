#include "names/block_map.h"

namespace memreel::names {

bool BlockMap::isSmall(const Extent &block) const {
  return !erasesRanges_ && block.size <= kMaxSmallBytes && block.address % (1U << kGranuleBits) == 0;
}

const Extent *BlockMap::findInTree(uint64_t address) const {
  const auto next = tree_.upper_bound(address);
  return next != tree_.begin() && std::prev(next)->second->contains(address) ? std::prev(next)->second : nullptr;
}

void BlockMap::setGranules(const Extent &block, Extent *value) {
  Page *page = nullptr;
  for (uint64_t done = 0; done == 0 || done < block.size; done += 1U << kGranuleBits) {
    const uint64_t address = block.address + done;
    if (!page || granuleOf(address) == 0)
      page = findPage(address >> kPageBits);
    if (!page)
      page = (pages_[address >> kPageBits] = std::make_unique<Page>()).get();
    (*page)[granuleOf(address)] = value;
  }
}

const Extent &BlockMap::insert(const Extent &block) {
  erase(block.address); // in case its release went unnoted
  if (unused_.empty())
    unused_.push_back(&blocks_.emplace_back());
  Extent *kept = unused_.back();
  unused_.pop_back();
  *kept = block;
  if (isSmall(block))
    setGranules(block, kept);
  else
    tree_[block.address] = kept;
  return *kept;
}

Extent BlockMap::recycle(Extent *block) {
  const Extent was = *block;
  block->size = 0;
  unused_.push_back(block);
  return was;
}

std::optional<Extent> BlockMap::erase(uint64_t address) {
  Page *page = findPage(address >> kPageBits);
  if (Extent *block = page ? (*page)[granuleOf(address)] : nullptr; block && block->address == address) {
    setGranules(*block, nullptr);
    return recycle(block);
  }
  const auto node = tree_.extract(address);
  return node ? std::optional(recycle(node.mapped())) : std::nullopt;
}

void BlockMap::erase(uint64_t address, uint64_t size) {
  for (auto next = tree_.lower_bound(address); next != tree_.end() && next->first - address < size;
       next = tree_.erase(next))
    recycle(next->second);
}

} // namespace memreel::names
