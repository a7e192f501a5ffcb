// Set-associative arrays that replace the least recently used line. A line is an address shifted by the line size.
#pragma once

#include "analysis/cache/cache_shape.h"

#include <algorithm>
#include <bit>

namespace memreel::analysis {

/// No address gives it, since a global address has 63 bits and a line at least 4 bytes.
inline constexpr uint64_t kNoLine = ~uint64_t{0} >> 1;

/// Divides an L1 line into at most 64 parts, so that a mask can say which of them were touched.
class LineParts {
public:
  explicit constexpr LineParts(uint32_t lineBytes)
      : lineShift_(std::countr_zero(lineBytes)), partShift_(std::max(lineShift_, 6U) - 6) {}

  unsigned lineShift() const { return lineShift_; }
  uint64_t lastInLine(uint64_t address) const { return address | offsetMask(); }
  /// The bytes must lie in one line.
  uint64_t of(uint64_t address, uint32_t size) const {
    const uint64_t offset = address & offsetMask();
    if (partShift_ == 0)
      return ~uint64_t{0} >> (-size & 63) << offset;
    return (uint64_t{2} << ((offset + size - 1) >> partShift_)) - (uint64_t{1} << (offset >> partShift_));
  }
  uint32_t bytesIn(uint64_t parts) const { return std::popcount(parts) << partShift_; }

private:
  uint64_t offsetMask() const { return (uint64_t{1} << lineShift_) - 1; }

  unsigned lineShift_;
  unsigned partShift_;
};

class SetIndex {
public:
  explicit SetIndex(const CacheShape &shape)
      : sets_(shape.sets()), ways_(shape.ways), isPowerOfTwo_(std::has_single_bit(sets_)) {}

  uint64_t setOf(uint64_t line) const { return isPowerOfTwo_ ? line & (sets_ - 1) : line % sets_; }
  uint64_t sets() const { return sets_; }
  uint32_t ways() const { return ways_; }

private:
  uint64_t sets_;
  uint32_t ways_;
  bool isPowerOfTwo_;
};

/// For a level that sees every access and mostly hits. Lines stay where they are, and a table guesses where that is.
class NearLevel {
public:
  static constexpr size_t kGuesses = 4096;
  struct alignas(32) Way {
    uint64_t line = kNoLine;
    uint64_t lastUse = 0;
    uint64_t used = 0;  // the LineParts that were touched since the line came
    uint32_t owner = 0; // who fetched it
    uint32_t dirty = 0; // or 1

    void use(uint64_t now, bool write, uint64_t parts) {
      lastUse = now;
      dirty |= write;
      used |= parts;
    }
  };

  explicit NearLevel(const CacheShape &shape) : index_(shape), ways_(shape.lines()), guesses_(kGuesses, ways_.data()) {}
  NearLevel(NearLevel &&) = default;

  /// At a line's `slotOf`, the way that last held a line like it.
  Way *const *guesses() const { return guesses_.data(); }
  static size_t slotOf(uint64_t line) { return (line ^ line >> 12) % kGuesses; }

  /// The way that holds the line, or else the one that it should replace.
  [[gnu::always_inline]] Way &choose(uint64_t line) {
    constexpr uint32_t kCommonWays = 8;
    Way *const set = &ways_[index_.setOf(line) * index_.ways()];
    Way *const way = index_.ways() == kCommonWays ? choose(set, kCommonWays, line) : choose(set, index_.ways(), line);
    return *(guesses_[slotOf(line)] = way);
  }
  Way *find(uint64_t line) {
    const std::span<Way> set(&ways_[index_.setOf(line) * index_.ways()], index_.ways());
    const auto found = std::ranges::find(set, line, &Way::line);
    return found == set.end() ? nullptr : &*found;
  }
  std::span<const Way> ways() const { return ways_; }

private:
  [[gnu::always_inline]] static Way *choose(Way *set, uint64_t ways, uint64_t line) {
    // Each way's number rides below its rank, so that finding the least takes no branch.
    uint64_t least = UINT64_MAX;
    for (uint64_t i = 0; i < ways; ++i) {
      if (set[i].line == line) [[unlikely]]
        return &set[i];
      least = std::min(least, set[i].lastUse * kMaxWays + i);
    }
    return &set[least % kMaxWays];
  }

  SetIndex index_;
  std::vector<Way> ways_;
  std::vector<Way *> guesses_;
};

} // namespace memreel::analysis
