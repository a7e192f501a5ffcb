// Set-associative arrays that replace the least recently used line. A line is an address shifted by the line size.
#pragma once

#include "analysis/cache_shape.h"

#include <algorithm>
#include <bit>

namespace memreel::analysis {

/// No address gives it, since a global address has 63 bits and a line at least 4 bytes.
inline constexpr uint64_t kNoLine = ~uint64_t{0} >> 1;

class SetIndex {
public:
  explicit SetIndex(const CacheShape &shape)
      : sets_(shape.sets()), ways_(shape.ways), isPowerOfTwo_(std::has_single_bit(sets_)) {}

  size_t firstWayOf(uint64_t line) const { return (isPowerOfTwo_ ? line & (sets_ - 1) : line % sets_) * ways_; }
  uint32_t ways() const { return ways_; }

private:
  uint64_t sets_;
  uint32_t ways_;
  bool isPowerOfTwo_;
};

/// For a level that sees every access and mostly hits. Lines stay where they are, and a table guesses where that is.
class NearLevel {
public:
  struct Way {
    uint64_t line = kNoLine;
    uint64_t lastUse = 0;
    uint64_t used = 0;  // a bit for each part of the line that was touched since it came
    uint32_t owner = 0; // who fetched it
    bool dirty = false;
  };

  explicit NearLevel(const CacheShape &shape)
      : index_(shape), ways_(shape.lines()), guesses_(std::bit_ceil(std::min<uint64_t>(shape.lines() * 4, 1 << 16))),
        guessMask_(guesses_.size() - 1) {}

  /// The way that last held a line like this one.
  Way &guess(uint64_t line) { return ways_[guesses_[slotOf(line)]]; }
  /// The way that holds the line, or else the one that it should replace.
  Way &choose(uint64_t line) {
    const size_t first = index_.firstWayOf(line);
    size_t chosen = first;
    uint64_t lowest = ~uint64_t{0};
    for (size_t i = first; i < first + index_.ways(); ++i) {
      const uint64_t rank = ways_[i].line == line ? 0 : ways_[i].lastUse + 1;
      chosen = rank < lowest ? i : chosen;
      lowest = std::min(rank, lowest);
    }
    guesses_[slotOf(line)] = chosen;
    return ways_[chosen];
  }
  Way *find(uint64_t line) {
    const std::span<Way> set(&ways_[index_.firstWayOf(line)], index_.ways());
    const auto found = std::ranges::find(set, line, &Way::line);
    return found == set.end() ? nullptr : &*found;
  }
  std::span<const Way> ways() const { return ways_; }

private:
  size_t slotOf(uint64_t line) const { return (line ^ line >> 11) & guessMask_; }

  SetIndex index_;
  std::vector<Way> ways_;
  std::vector<uint32_t> guesses_;
  uint64_t guessMask_;
};

/// For a large level: one word for each line, with each set in order of last use.
class FarLevel {
public:
  struct Lookup {
    bool hit;
    uint64_t dirtyVictim; // or kNoLine
  };

  explicit FarLevel(const CacheShape &shape) : index_(shape), entries_(shape.lines(), kEmpty) {}

  /// Makes the line the most recent of its set.
  Lookup use(uint64_t line) {
    uint64_t *set = &entries_[index_.firstWayOf(line)];
    uint64_t moving = line << 1;
    for (uint32_t way = 0; way < index_.ways(); ++way) {
      std::swap(moving, set[way]);
      if (moving >> 1 == line) {
        set[0] = moving;
        return {true, kNoLine};
      }
    }
    return {false, moving & kDirty ? moving >> 1 : kNoLine};
  }
  /// Returns whether the line is here. This is no use of it.
  bool makeDirty(uint64_t line) {
    const std::span<uint64_t> rest = from(line);
    if (!rest.empty())
      rest.front() |= kDirty;
    return !rest.empty();
  }
  /// Returns whether it was dirty.
  bool clean(uint64_t line) {
    const std::span<uint64_t> rest = from(line);
    const bool wasDirty = !rest.empty() && (rest.front() & kDirty);
    if (wasDirty)
      rest.front() &= ~kDirty;
    return wasDirty;
  }
  /// Returns whether it was here.
  bool remove(uint64_t line) {
    const std::span<uint64_t> rest = from(line);
    if (!rest.empty())
      *std::shift_left(rest.begin(), rest.end(), 1) = kEmpty;
    return !rest.empty();
  }

private:
  static constexpr uint64_t kDirty = 1;
  static constexpr uint64_t kEmpty = kNoLine << 1;

  /// From the line's entry to the end of its set.
  std::span<uint64_t> from(uint64_t line) {
    uint64_t *set = &entries_[index_.firstWayOf(line)];
    uint64_t *end = set + index_.ways();
    return {std::find_if(set, end, [&](uint64_t entry) { return entry >> 1 == line; }), end};
  }

  SetIndex index_;
  std::vector<uint64_t> entries_; // the line, and then a bit that says that it is dirty
};

} // namespace memreel::analysis
