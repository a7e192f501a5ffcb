// A large cache level, or a TLB. A lookup compares short prints of a set's lines, eight at a time, and reads a whole
// line number only to confirm a match.
#pragma once

#include "analysis/cache/cache_levels.h"
#include "support/hash.h"

#include <cstdlib>

namespace memreel::analysis {

class FarLevel {
  static constexpr size_t kLanes = 8;
  using Lanes = int16_t __attribute__((vector_size(2 * kLanes)));
  struct alignas(32) Group {
    Lanes prints; // zero for an empty way; else kHeld, perhaps kDirty, and bits of a hash
    Lanes ages;   // how many ways of the set were used since; INT16_MAX beyond the last way
  };

public:
  /// A line, and where to look for it.
  struct Key {
    uint64_t line;
    Group *groups;
    uint64_t *lines;
  };
  struct Lookup {
    bool hit;
    uint64_t dirtyVictim; // or kNoLine
  };

  explicit FarLevel(const CacheShape &shape);

  uint64_t setOf(uint64_t line) const { return index_.setOf(line); }
  Key keyOf(uint64_t line) {
    const uint64_t set = setOf(line);
    return {line, &groups_[set * groupsInSet_], &lines_[set * index_.ways()]};
  }
  [[gnu::always_inline]] void prefetch(const Key &key) const {
    __builtin_prefetch(key.groups);
    __builtin_prefetch(key.lines);
    __builtin_prefetch(key.lines + index_.ways() - 1);
  }

  /// Calls `work` with the number of groups in a set: a constant for the common ones, so that loops unroll.
  template <class Work>
  [[gnu::always_inline]] void withWidth(const Work &work) const {
    if (groupsInSet_ == 1)
      work(std::integral_constant<size_t, 1>());
    else if (groupsInSet_ == 2)
      work(std::integral_constant<size_t, 2>());
    else
      work(groupsInSet_);
  }

  /// Makes the line the most recent of its set.
  [[gnu::always_inline]] Lookup use(const Key key, size_t width) {
    if (const size_t way = find(key, width); way != kNoWay) {
      const int16_t age = key.groups[way / kLanes].ages[way % kLanes];
      for (Group &group : std::span(key.groups, width))
        group.ages = (group.ages - (group.ages < age)) & (group.ages != age); // a true lane is -1
      return {true, kNoLine};
    }
    size_t way = 0;
    Lanes dirty{};
    for (size_t i = 0; i < width; ++i) {
      Group &group = key.groups[i];
      const Lanes isOldest = group.ages == oldest_;
      const uint64_t lanes = lanesOf(isOldest);
      way += lanes != 0 || width == 1 ? i * kLanes + std::countr_zero(lanes) / 8 : 0;
      dirty |= group.prints & isOldest;
      group.ages = (group.ages - (group.ages < oldest_)) & ~isOldest;
      group.prints = (group.prints & ~isOldest) | (isOldest & printOf(key.line));
    }
    const uint64_t victim = lanesOf((dirty & kDirty) != 0) != 0 ? key.lines[way] : kNoLine;
    key.lines[way] = key.line;
    return {false, victim};
  }
  /// Returns whether the line is here. This is no use of it.
  [[gnu::always_inline]] bool makeDirty(const Key key, size_t width) {
    const size_t way = find(key, width);
    if (way == kNoWay)
      return false;
    const int16_t age = key.groups[way / kLanes].ages[way % kLanes];
    for (Group &group : std::span(key.groups, width))
      group.prints |= (group.ages == age) & kDirty;
    return true;
  }
  /// Returns whether it was dirty.
  bool clean(uint64_t line);
  /// Returns whether it was here.
  bool remove(uint64_t line);

private:
  static constexpr size_t kNoWay = SIZE_MAX;
  static constexpr int16_t kDirty = 1;
  static constexpr int16_t kHeld = 2;
  struct Release {
    void operator()(void *memory) const { std::free(memory); }
  };

  static int16_t printOf(uint64_t line) {
    return static_cast<int16_t>((line * support::kHashMultiplier >> 50) << 2 | kHeld);
  }
  /// The lowest bit of each byte says whether that lane of a comparison is true.
  static uint64_t lanesOf(Lanes truths) {
    using Bytes = int8_t __attribute__((vector_size(kLanes)));
    return std::bit_cast<uint64_t>(__builtin_convertvector(truths, Bytes)) & 0x0101010101010101;
  }
  [[gnu::always_inline]] static size_t find(const Key &key, size_t width) {
    const auto print = static_cast<int16_t>(printOf(key.line) | kDirty);
    for (size_t i = 0; i < width; ++i)
      for (uint64_t lanes = lanesOf((key.groups[i].prints | kDirty) == print); lanes != 0; lanes &= lanes - 1)
        if (const size_t way = i * kLanes + std::countr_zero(lanes) / 8; key.lines[way] == key.line)
          return way;
    return kNoWay;
  }

  SetIndex index_;
  size_t groupsInSet_;
  int16_t oldest_; // the greatest age
  std::unique_ptr<void, Release> memory_;
  Group *groups_;
  uint64_t *lines_; // each is set when its way is first used
};

} // namespace memreel::analysis
