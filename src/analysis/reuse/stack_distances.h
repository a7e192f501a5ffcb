// Exact LRU stack distances.
//
// Each lookup takes the next stamp, and leaves a hole at the stamp that its line had before. The lines touched since a
// stamp are then the later stamps less the later holes. Holes are bits, under a tree in which each entry counts the
// holes of its later siblings, so a count takes one load for each level.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

namespace memreel::analysis {

class StackDistances {
public:
  static constexpr uint32_t kFirst = UINT32_MAX;

  StackDistances() { restart(0, 0); }

  /// `stamp` belongs to the line, and is zero at first. Returns its distance, or kFirst. Not if `isFull`.
  uint32_t lookUp(uint32_t &stamp) {
    const uint32_t before = stamp;
    const uint32_t now = next_;
    uint32_t distance = kFirst;
    if (before != 0) {
      if (before == now - 1)
        return 0;
      const uint32_t word = before / 64;
      const uint32_t age = now / 64 - word;
      uint32_t holes = std::popcount(holes_[word] >> before % 64);
      holes_[word] |= uint64_t{1} << before % 64;
      if (age < 2) {
        holes += age * youngHoles_[now / 64 % 2];
        ++youngHoles_[word % 2];
      } else {
        holes += youngHoles_[0] + youngHoles_[1] + addHoles(word, 1);
      }
      distance = now - 1 - before - holes;
    }
    stamp = now;
    next_ = now + 1;
    if ((now + 1) % 64 == 0)
      ageWord();
    return distance;
  }

  bool isFull() const { return next_ == end_; }
  /// Closes the holes. `forEachStamp` must pass every line's stamp to its argument, and takes about `effort` steps.
  template <class ForEachStamp>
  void renumber(uint64_t effort, const ForEachStamp &forEachStamp) {
    const std::vector<uint32_t> before = holesBeforeWords();
    forEachStamp([&](uint32_t &stamp) {
      stamp -= before[stamp / 64] + std::popcount(holes_[stamp / 64] & ((uint64_t{1} << stamp % 64) - 1));
    });
    restart(next_ - 1 - before.back(), effort);
  }

private:
  static constexpr uint32_t kFanOut = 16;
  struct alignas(64) Node {
    std::array<uint32_t, kFanOut> later{};
  };

  /// Returns how many holes the tree has in later words.
  uint32_t addHoles(uint32_t word, uint32_t count);
  void ageWord();
  std::vector<uint32_t> holesBeforeWords() const;
  void restart(uint64_t lines, uint64_t effort);

  uint32_t next_ = 1;
  uint32_t end_ = 0;
  std::vector<uint64_t> holes_;
  /// Most reuse is soon, so the holes of the last two words stay out of the tree. By the word's parity.
  std::array<uint32_t, 2> youngHoles_{};
  std::vector<std::vector<Node>> levels_;
};

} // namespace memreel::analysis
