#include "analysis/cache/far_level.h"

#include <sys/mman.h>

namespace memreel::analysis {
namespace {

/// Lookups land anywhere in a large level, which small pages would slow.
void *allocate(size_t bytes) {
  constexpr size_t kHugePage = 2 << 20;
  const size_t alignment = bytes >= kHugePage ? kHugePage : 64;
  bytes = (bytes + alignment - 1) / alignment * alignment;
  void *memory = std::aligned_alloc(alignment, bytes);
  if (!memory)
    throw std::bad_alloc();
  if (alignment == kHugePage)
    madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

} // namespace

FarLevel::FarLevel(const CacheShape &shape)
    : index_(shape), groupsInSet_((shape.ways + kLanes - 1) / kLanes), oldest_(static_cast<int16_t>(shape.ways - 1)),
      memory_(allocate(shape.sets() * groupsInSet_ * sizeof(Group) + shape.lines() * sizeof *lines_)),
      groups_(static_cast<Group *>(memory_.get())),
      lines_(reinterpret_cast<uint64_t *>(groups_ + shape.sets() * groupsInSet_)) {
  std::fill_n(groups_, groupsInSet_, Group{});
  for (size_t way = 0; way < groupsInSet_ * kLanes; ++way)
    groups_[way / kLanes].ages[way % kLanes] = static_cast<int16_t>(way < shape.ways ? way : INT16_MAX);
  for (size_t i = groupsInSet_; i < shape.sets() * groupsInSet_; ++i)
    groups_[i] = groups_[i - groupsInSet_];
}

bool FarLevel::clean(uint64_t line) {
  const Key set = keyOf(line);
  const size_t way = find(set, groupsInSet_);
  if (way == kNoWay)
    return false;
  Lanes &prints = set.groups[way / kLanes].prints;
  const bool wasDirty = prints[way % kLanes] & kDirty;
  prints[way % kLanes] = printOf(line);
  return wasDirty;
}

bool FarLevel::remove(uint64_t line) {
  const Key set = keyOf(line);
  const size_t way = find(set, groupsInSet_);
  if (way == kNoWay)
    return false;
  Group &group = set.groups[way / kLanes];
  const int16_t age = group.ages[way % kLanes];
  for (size_t i = 0; i < groupsInSet_; ++i) {
    Lanes &ages = set.groups[i].ages;
    ages += (ages > age) & (ages != int16_t{INT16_MAX});
  }
  group.ages[way % kLanes] = oldest_;
  group.prints[way % kLanes] = 0;
  return true;
}

} // namespace memreel::analysis
