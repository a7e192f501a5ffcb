#include "analysis/reuse/stack_distances.h"

#include "memreel/trace.h"

#include <algorithm>

namespace memreel::analysis {
namespace {

constexpr uint64_t kLeastStamps = 1 << 18;
constexpr uint64_t kMostStamps = (uint64_t{1} << 32) - 128;
constexpr uint64_t kStampsPerEffort = 4;

} // namespace

uint32_t StackDistances::addHoles(uint32_t word, uint32_t count) {
  // A window into this is a mask for the earlier siblings, so that the loop below is a few vector operations.
  static constexpr auto kOnesThenZeros = [] {
    std::array<uint32_t, size_t{2} * kFanOut> masks{};
    std::fill_n(masks.begin(), kFanOut, UINT32_MAX);
    return masks;
  }();
  uint32_t holes = 0;
  for (std::vector<Node> &level : levels_) {
    Node &node = level[word / kFanOut];
    const uint32_t child = word % kFanOut;
    holes += node.later[child];
    Node sum = node;
    for (uint32_t i = 0; i < kFanOut; ++i)
      sum.later[i] += count & kOnesThenZeros[size_t{kFanOut} - child + i];
    node = sum;
    word /= kFanOut;
  }
  return holes;
}

void StackDistances::ageWords() {
  if (const uint32_t count = youngerHoles_[kYoungWords] - youngerHoles_[kYoungWords - 1])
    addHoles(next_ / 64 - kYoungWords, count);
  std::shift_right(youngerHoles_.begin(), youngerHoles_.end(), 1); // the first entry is always zero
}

std::vector<uint32_t> StackDistances::holesBeforeWords() const {
  std::vector<uint32_t> before(holes_.size() + 1);
  for (size_t word = 0; word < holes_.size(); ++word)
    before[word + 1] = before[word] + std::popcount(holes_[word]);
  return before;
}

void StackDistances::restart(uint64_t lines, uint64_t effort) {
  if (lines > kMostStamps / 2)
    throw Error("the program touches over two billion cache lines; give a greater --line-size, or an earlier --to");
  next_ = lines + 1;
  end_ = std::clamp(kStampsPerEffort * std::max(lines, effort), kLeastStamps, kMostStamps) / 64 * 64;
  holes_.assign(end_ / 64, 0);
  youngerHoles_ = {};
  levels_.clear();
  for (size_t entries = holes_.size(); entries > 1;) {
    entries = (entries + kFanOut - 1) / kFanOut;
    levels_.emplace_back(entries);
  }
}

} // namespace memreel::analysis
