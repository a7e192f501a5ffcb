#include "names/heap.h"

namespace memreel::names {
namespace {

constexpr unsigned kMaxForkDepth = 256;
/// How many retired blocks may start between a block's start and an address in it.
constexpr unsigned kMaxRetiredSteps = 256;
constexpr uint64_t kPageBytes = 4096;

} // namespace

const Extent *Heap::Space::findRetired(uint64_t address, uint64_t stamp) const {
  auto next = retired_.upper_bound(address);
  for (unsigned steps = 0; next != retired_.begin() && steps < kMaxRetiredSteps; ++steps)
    if (const Retired &old = (--next)->second;
        old.block.contains(address) && old.block.stamp <= stamp && stamp < old.stamp)
      return &old.block;
  return nullptr;
}

const Extent *Heap::Space::findAsOf(uint64_t address, uint64_t stamp, unsigned depth) {
  for (BlockMap *map : {&pools_, &blocks_})
    if (const Extent *block = map->find(address); block && block->stamp <= stamp)
      return block;
  if (const Extent *block = stamp == UINT64_MAX ? nullptr : findRetired(address, stamp))
    return block;
  if (auto next = mappings_.upper_bound(address); next != mappings_.begin())
    if (const Piece &piece = (--next)->second;
        piece.mapping.contains(address) && address < piece.end && piece.mapping.stamp <= stamp)
      return &piece.mapping;
  const Extent *block = parent_ && depth < kMaxForkDepth ? parent_->findAsOf(address, forkStamp_, depth + 1) : nullptr;
  const auto given = block ? given_.find({block->address, block->size}) : given_.end();
  return given != given_.end() && given->second <= stamp ? nullptr : block;
}

void Heap::Space::retire(const Extent &block, uint64_t stamp) {
  if (lastChildStamp_ && block.stamp <= *lastChildStamp_)
    retired_.emplace(block.address, Retired{block, stamp});
}

std::optional<Extent> Heap::Space::releaseInherited(uint64_t address, uint64_t stamp) {
  const Extent *block = parent_ ? parent_->findAsOf(address, forkStamp_, 0) : nullptr;
  if (!block || block->address != address || !given_.try_emplace({address, block->size}, stamp).second)
    return std::nullopt;
  return *block;
}

std::optional<Extent> Heap::Space::release(BlockMap &map, uint64_t address, uint64_t stamp) {
  const std::optional<Extent> block = map.erase(address);
  if (!block)
    return releaseInherited(address, stamp);
  retire(*block, stamp);
  if (hasPools_ && &map != &pools_)
    pools_.erase(address, block->size);
  return block;
}

/// A mapping keeps its name and its offsets while any piece of it is left.
std::optional<Extent> Heap::Space::unmap(uint64_t address, uint64_t size, uint64_t stamp) {
  const uint64_t end = address + std::min(size, ~address);
  pools_.erase(address, size);
  auto next = mappings_.upper_bound(address);
  if (next != mappings_.begin() && std::prev(next)->second.end > address)
    --next;
  std::optional<Extent> gone;
  while (size != 0 && next != mappings_.end() && next->first < end) {
    const auto [start, piece] = *next;
    next = mappings_.erase(next);
    if (start < address)
      mappings_[start] = {address, piece.mapping};
    if (piece.end > end)
      next = mappings_.insert_or_assign(end, piece).first;
    const auto rest = mappings_.lower_bound(piece.mapping.address);
    if (rest == mappings_.end() || rest->second.mapping.shape != piece.mapping.shape ||
        rest->second.mapping.serial != piece.mapping.serial) {
      retire(piece.mapping, stamp);
      gone = gone ? gone : piece.mapping;
    }
  }
  return gone;
}

Heap::Heap(const Program &program, Sites &sites) : index_(program.contents().index()), maker_(sites) {
  for (const Process &process : index_.processes) {
    Space &space = spaceOf(process.id);
    if (process.forkedFrom == 0)
      continue;
    space.parent_ = &spaceOf(process.forkedFrom);
    space.forkStamp_ = index_.startStamps.at(process.id);
    forks_.emplace(space.forkStamp_, &process);
  }
}

Heap::Space &Heap::spaceOf(uint32_t process) {
  if (!last_ || last_->process_ != process) {
    last_ = &spaces_[process];
    last_->process_ = process;
  }
  return *last_;
}

std::optional<Extent> Heap::take(const HeapEvent &event, const format::HeapNote &note, const CallPath *path) {
  for (; !forks_.empty() && forks_.begin()->first < note.stamp; forks_.erase(forks_.begin())) {
    Space &child = spaceOf(forks_.begin()->second->id);
    child.serials_ = child.parent_->serials_;
    child.parent_->lastChildStamp_ = child.forkStamp_;
  }
  Space &space = spaceOf(event.process);
  switch (event.kind) {
  case HeapEventKind::Release:
    return space.release(space.blocks_, event.address, note.stamp);
  case HeapEventKind::PoolRelease:
    return space.release(space.pools_, event.address, note.stamp);
  case HeapEventKind::Unmap: {
    const std::optional<Extent> gone = space.unmap(event.address, event.size, note.stamp);
    return gone ? gone : space.releaseInherited(event.address, note.stamp);
  }
  default:
    break;
  }
  Extent block = maker_.make(event, note, space.serials_);
  block.path = path;
  if (event.kind == HeapEventKind::Map) {
    const uint64_t bytes = std::min((event.size + kPageBytes - 1) / kPageBytes * kPageBytes, ~event.address);
    space.unmap(event.address, bytes, note.stamp);
    space.mappings_[event.address] = {event.address + bytes, block};
    return block;
  }
  space.hasPools_ |= event.kind == HeapEventKind::PoolAllocate;
  return (event.kind == HeapEventKind::PoolAllocate ? space.pools_ : space.blocks_).insert(block);
}

} // namespace memreel::names
