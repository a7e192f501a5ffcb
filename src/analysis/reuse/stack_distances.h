// Exact LRU stack distances.
//
// Each lookup takes the next stamp, and leaves a hole at the stamp that its line had before. The lines touched since a
// stamp are then the later stamps less the later holes. Holes are bits, under a tree in which each entry counts the
// holes of its later siblings, so a count takes one load for each level. Most reuse is soon, so the holes of the last
// few words of bits stay out of the tree, and are counted in one vector.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <vector>

namespace memreel::analysis {

class StackDistances {
public:
  static constexpr uint32_t kFirst = UINT32_MAX;

  /// Stamp 1 is never given out, so that a new line's zero is not taken for the latest stamp.
  StackDistances() { restart(1, 0); }

  /// `stamp` belongs to the line, and is zero at first. Returns its distance, or kFirst. When the stamps run out, it
  /// calls `makeRoom`, which must `renumber`.
  template <class MakeRoom>
  [[gnu::always_inline]] uint32_t lookUp(uint32_t &stamp, const MakeRoom &makeRoom) {
    const uint32_t before = stamp;
    const uint32_t now = next_;
    if (before == now - 1)
      return 0;
    uint32_t distance = kFirst;
    if (before != 0) [[likely]] {
      const uint32_t word = before / 64;
      const uint32_t age = now / 64 - word;
      const uint64_t bits = holes_[word];
      holes_[word] = bits | uint64_t{1} << before % 64;
      uint32_t holes = std::popcount(bits >> before % 64);
      if (age < kYoungWords) [[likely]]
        holes += addYoungHole(age);
      else
        holes += youngerHoles_[kYoungWords] + addHoles(word, 1);
      distance = now - 1 - before - holes;
    }
    stamp = now;
    next_ = now + 1;
    if ((now + 1) % 64 == 0) [[unlikely]] {
      ageWords();
      if (now + 1 == end_)
        makeRoom();
    }
    return distance;
  }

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

  static constexpr uint32_t kYoungWords = 15;
  using YoungCounts = uint16_t __attribute__((vector_size(2 * (kYoungWords + 1))));

  /// Returns how many holes the words that are younger than `age` have.
  [[gnu::always_inline]] uint32_t addYoungHole(uint32_t age) {
    alignas(64) static constexpr std::array<uint16_t, 32> kZerosThenOnes = {
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    const uint32_t holes = youngerHoles_[age];
    YoungCounts counts;
    YoungCounts onesAboveAge;
    std::memcpy(&counts, youngerHoles_.data(), sizeof counts);
    std::memcpy(&onesAboveAge, &kZerosThenOnes[kYoungWords - age], sizeof onesAboveAge);
    counts += onesAboveAge;
    std::memcpy(youngerHoles_.data(), &counts, sizeof counts);
    return holes;
  }
  /// Returns how many holes the tree has in later words.
  uint32_t addHoles(uint32_t word, uint32_t count);
  /// A new word has begun, so the oldest young one goes into the tree.
  void ageWords();
  std::vector<uint32_t> holesBeforeWords() const;
  void restart(uint64_t lines, uint64_t effort);

  uint32_t next_ = 1;
  uint32_t end_ = 0;
  std::vector<uint64_t> holes_;
  /// Entry k counts the holes of the words with an age below k. The word of the next stamp has age 0.
  alignas(32) std::array<uint16_t, kYoungWords + 1> youngerHoles_{};
  std::vector<std::vector<Node>> levels_;
};

} // namespace memreel::analysis
