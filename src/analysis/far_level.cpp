#include "analysis/far_level.h"

namespace memreel::analysis {

FarLevel::FarLevel(const CacheShape &shape)
    : index_(shape), groupsInSet_((shape.ways + kLanes - 1) / kLanes), groups_(shape.sets() * groupsInSet_),
      lines_(std::make_unique_for_overwrite<uint64_t[]>(shape.lines())) {
  for (size_t way = 0; way < groupsInSet_ * kLanes; ++way)
    groups_[way / kLanes].ages[way % kLanes] = static_cast<int16_t>(way < shape.ways ? way : INT16_MAX);
  for (size_t i = groupsInSet_; i < groups_.size(); ++i)
    groups_[i] = groups_[i - groupsInSet_];
}

bool FarLevel::clean(uint64_t line) {
  const Set set = at(line);
  const size_t way = find(set, line);
  if (way == kNoWay)
    return false;
  Lanes &prints = set.groups[way / kLanes].prints;
  const bool wasDirty = prints[way % kLanes] & kDirty;
  prints[way % kLanes] = printOf(line);
  return wasDirty;
}

bool FarLevel::remove(uint64_t line) {
  const Set set = at(line);
  const size_t way = find(set, line);
  if (way == kNoWay)
    return false;
  Group &group = set.groups[way / kLanes];
  const int16_t age = group.ages[way % kLanes];
  for (size_t i = 0; i < groupsInSet_; ++i) {
    Lanes &ages = set.groups[i].ages;
    ages += (ages > age) & (ages != int16_t{INT16_MAX});
  }
  group.ages[way % kLanes] = static_cast<int16_t>(index_.ways() - 1);
  group.prints[way % kLanes] = 0;
  return true;
}

} // namespace memreel::analysis
