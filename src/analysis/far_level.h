// A large cache level, or a TLB. A lookup compares short prints of a set's lines, eight at a time, and reads a whole
// line number only to confirm a match.
#pragma once

#include "analysis/cache_levels.h"

#include <cstdlib>

namespace memreel::analysis {

class FarLevel {
public:
  struct Lookup {
    bool hit;
    uint64_t dirtyVictim; // or kNoLine
  };

  explicit FarLevel(const CacheShape &shape);

  uint64_t setOf(uint64_t line) const { return index_.setOf(line); }
  [[gnu::always_inline]] void prefetch(uint64_t line) {
    const Set set = at(line);
    __builtin_prefetch(set.groups);
    __builtin_prefetch(set.lines);
    __builtin_prefetch(set.lines + index_.ways() - 1);
  }

  /// Makes the line the most recent of its set.
  [[gnu::always_inline]] Lookup use(uint64_t line) {
    const Set set = at(line);
    if (const size_t way = find(set, line); way != kNoWay) {
      makeNewest(set, set.groups[way / kLanes].ages[way % kLanes]);
      return {true, kNoLine};
    }
    const auto oldest = static_cast<int16_t>(index_.ways() - 1);
    size_t way = 0;
    for (size_t i = 0; i < groupsInSet_; ++i) {
      const uint64_t lanes = lanesOf(set.groups[i].ages == oldest);
      way = lanes != 0 ? i * kLanes + std::countr_zero(lanes) / 8 : way;
    }
    makeNewest(set, oldest);
    Lanes &prints = set.groups[way / kLanes].prints;
    const uint64_t victim = prints[way % kLanes] & kDirty ? set.lines[way] : kNoLine;
    const Lanes isNew = set.groups[way / kLanes].ages == 0;
    prints = (prints & ~isNew) | (isNew & printOf(line));
    set.lines[way] = line;
    return {false, victim};
  }
  /// Returns whether the line is here. This is no use of it.
  [[gnu::always_inline]] bool makeDirty(uint64_t line) {
    const Set set = at(line);
    const size_t way = find(set, line);
    if (way != kNoWay) {
      Group &group = set.groups[way / kLanes];
      group.prints |= (group.ages == group.ages[way % kLanes]) & kDirty;
    }
    return way != kNoWay;
  }
  /// Returns whether it was dirty.
  bool clean(uint64_t line);
  /// Returns whether it was here.
  bool remove(uint64_t line);

private:
  static constexpr size_t kLanes = 8;
  static constexpr size_t kNoWay = SIZE_MAX;
  static constexpr int16_t kDirty = 1;
  static constexpr int16_t kHeld = 2;
  using Lanes = int16_t __attribute__((vector_size(2 * kLanes)));

  struct alignas(32) Group {
    Lanes prints; // zero for an empty way; else kHeld, perhaps kDirty, and bits of a hash
    Lanes ages;   // how many ways of the set were used since; INT16_MAX beyond the last way
  };
  struct Release {
    void operator()(void *memory) const { std::free(memory); }
  };
  struct Set {
    Group *groups;
    uint64_t *lines;
  };

  static int16_t printOf(uint64_t line) { return static_cast<int16_t>((line * 0x9e3779b97f4a7c15 >> 50) << 2 | kHeld); }
  /// The lowest bit of each byte says whether that lane of a comparison is true.
  static uint64_t lanesOf(Lanes truths) {
    using Bytes = int8_t __attribute__((vector_size(kLanes)));
    return std::bit_cast<uint64_t>(__builtin_convertvector(truths, Bytes)) & 0x0101010101010101;
  }

  Set at(uint64_t line) {
    const uint64_t set = setOf(line);
    return {&groups_[set * groupsInSet_], &lines_[set * index_.ways()]};
  }
  [[gnu::always_inline]] size_t find(Set set, uint64_t line) const {
    const auto print = static_cast<int16_t>(printOf(line) | kDirty);
    for (size_t i = 0; i < groupsInSet_; ++i)
      for (uint64_t lanes = lanesOf((set.groups[i].prints | kDirty) == print); lanes != 0; lanes &= lanes - 1)
        if (const size_t way = i * kLanes + std::countr_zero(lanes) / 8; set.lines[way] == line)
          return way;
    return kNoWay;
  }
  [[gnu::always_inline]] void makeNewest(Set set, int16_t age) const {
    for (size_t i = 0; i < groupsInSet_; ++i) {
      Lanes &ages = set.groups[i].ages;
      ages = (ages - (ages < age)) & (ages != age); // a true lane is -1
    }
  }

  SetIndex index_;
  size_t groupsInSet_;
  std::unique_ptr<void, Release> memory_;
  Group *groups_;
  uint64_t *lines_; // each is set when its way is first used
};

} // namespace memreel::analysis
