#include "scan/heap_space.h"

namespace memreel::scan {
namespace {

using format::HeapAction;

constexpr uint64_t kSmallestPageBytes = 4096;

} // namespace

const HeapSpace::Fragment *HeapSpace::fragmentAt(uint64_t address) const {
  const std::map<uint64_t, Fragment> *mappings = mappings_.get();
  if (!mappings)
    return nullptr;
  const auto next = mappings->upper_bound(address);
  return next != mappings->begin() && address < std::prev(next)->second.end ? &std::prev(next)->second : nullptr;
}

bool HeapSpace::findSlowly(uint64_t address, Block &block) const {
  const Block *found = hasPools_ ? pools_.findLarge(address) : nullptr;
  if (!found && hasPools_ && blocks_.findSmall(address, block))
    return true;
  found = found ? found : blocks_.findLarge(address);
  if (const Fragment *fragment = found ? nullptr : fragmentAt(address); fragment && fragment->mapping.contains(address))
    found = &fragment->mapping;
  if (found)
    block = *found;
  return found != nullptr;
}

bool HeapSpace::isFreed(uint64_t address) const {
  Block block;
  return blocks_.wasFreed(address) && !find(address, block) && !fragmentAt(address);
}

bool HeapSpace::isLasting(const Block &block) const {
  const auto isIt = [&](const Block *other) { return other && other->slot == block.slot; };
  if (hasPools_ && isIt(pools_.findLarge(block.address)))
    return !pools_.hasNested();
  if (hasPools_ && pools_.mayOverlap(block.address, block.size))
    return false;
  if (isIt(blocks_.findLarge(block.address)))
    return !blocks_.hasNested();
  const Fragment *fragment = fragmentAt(block.address);
  return fragment && isIt(&fragment->mapping) && fragment->end - block.address >= block.size &&
         !blocks_.mayOverlap(block.address, block.size);
}

bool HeapSpace::isEmpty(uint64_t address, uint64_t size) const {
  const std::map<uint64_t, Fragment> *mappings = mappings_.get();
  const bool isMapped =
      mappings && (fragmentAt(address) || mappings->upper_bound(address) != mappings->lower_bound(address + size));
  return !isMapped && !pools_.mayOverlap(address, size) && !blocks_.mayOverlap(address, size);
}

void HeapSpace::endErased(HeapAction action, Implied &implied) {
  for (const Block &block : erased_) {
    unusedSlots_.edit(owner_).push_back(block.slot);
    implied.emplace_back(block, action);
  }
  erased_.clear();
}

Block HeapSpace::allocate(const format::HeapNote &note, Instant born, AllocationSites::Numbers numbers,
                          Implied &implied) {
  if (numbers.counter >= serials_.size())
    serials_.resize(numbers.counter + 1);
  Block block{note.address, note.size, born, ++serials_[numbers.counter], numbers.site};
  if (std::vector<uint32_t> &unused = unusedSlots_.edit(owner_); unused.empty()) {
    block.slot = ++slotCount_;
  } else {
    block.slot = unused.back();
    unused.pop_back();
  }

  if (note.action() == HeapAction::Allocate) {
    blocks_.insert(block, erased_);
    endErased(HeapAction::Release, implied);
  } else if (note.action() == HeapAction::PoolAllocate) {
    hasPools_ = true;
    pools_.insert(block, erased_);
    endErased(HeapAction::PoolRelease, implied);
  } else {
    const uint64_t pages = (note.size + kSmallestPageBytes - 1) / kSmallestPageBytes;
    const uint64_t bytes = std::min(pages * kSmallestPageBytes, ~note.address);
    unmap(note.address, bytes, false, implied);
    mappings_.edit(owner_)[note.address] = {note.address + bytes, block};
    // The bytes of a block that the allocator has given back to the system are no longer freed ones.
    blocks_.clear(note.address, bytes, erased_);
    endErased(HeapAction::Release, implied);
  }
  return block;
}

std::optional<Block> HeapSpace::release(const format::HeapNote &note, Implied &implied) {
  if (note.action() == HeapAction::Unmap)
    return unmap(note.address, note.size, true, implied);
  const bool isPool = note.action() == HeapAction::PoolRelease;
  const std::optional<Block> block = (isPool ? pools_ : blocks_).erase(note.address);
  if (!block)
    return std::nullopt;
  unusedSlots_.edit(owner_).push_back(block->slot);
  if (hasPools_ && !isPool) {
    pools_.clear(block->address, block->size, erased_);
    endErased(HeapAction::PoolRelease, implied);
  }
  return block;
}

/// A mapping ends with its last fragment. If the unmapping `isNoted`, the first one that ends is returned.
std::optional<Block> HeapSpace::unmap(uint64_t address, uint64_t size, bool isNoted, Implied &implied) {
  ++mappingChanges_;
  pools_.clear(address, size, erased_);
  endErased(HeapAction::PoolRelease, implied);
  const uint64_t end = address + std::min(size, ~address);
  std::map<uint64_t, Fragment> &mappings = mappings_.edit(owner_);
  auto next = mappings.upper_bound(address);
  if (next != mappings.begin() && std::prev(next)->second.end > address)
    --next;
  std::optional<Block> ended;
  while (size != 0 && next != mappings.end() && next->first < end) {
    const auto [start, fragment] = *next;
    next = mappings.erase(next);
    if (start < address)
      mappings[start] = {address, fragment.mapping};
    if (fragment.end > end)
      next = mappings.insert_or_assign(end, fragment).first;
    const Block &mapping = fragment.mapping;
    auto rest = mappings.lower_bound(mapping.address);
    while (rest != mappings.end() && mapping.contains(rest->first) && rest->second.mapping.slot != mapping.slot)
      ++rest;
    if (rest != mappings.end() && mapping.contains(rest->first))
      continue;
    if (isNoted && !ended)
      unusedSlots_.edit(owner_).push_back((ended = mapping)->slot);
    else
      erased_.push_back(mapping);
  }
  endErased(HeapAction::Unmap, implied);
  return ended;
}

} // namespace memreel::scan
