#include "analysis/cache/miss_causes.h"

#include <utility>

namespace memreel::analysis {

MissCauses::MissCauses(const CacheShape &shape) : shift_(std::countr_zero(shape.line)), capacity_(shape.lines()) {}

bool MissCauses::search(uint64_t line) {
  const auto found = held_.find(line);
  const bool isHeld = found != held_.end();
  uint32_t index = isHeld ? found->second : nodes_[0].newer;
  if (!isHeld) {
    if (nodes_.size() <= capacity_) {
      index = nodes_.size();
      nodes_.push_back({kNoLine, index, index});
    }
    held_.erase(std::exchange(nodes_[index].line, line));
    held_.emplace(line, index);
  }
  move(index, 0);
  guesses_[line % guesses_.size()] = index;
  return isHeld;
}

MissCause MissCauses::miss(uint64_t address) {
  const uint64_t line = address >> shift_;
  const bool wouldHit = use(line);
  History &history = histories_[line / 64];
  const uint64_t bit = uint64_t{1} << line % 64;
  const History before = std::exchange(history, {history.seen | bit, history.invalidated & ~bit});
  if (!(before.seen & bit))
    return MissCause::Compulsory;
  if (before.invalidated & bit)
    return MissCause::Coherence;
  return wouldHit ? MissCause::Conflict : MissCause::Capacity;
}

void MissCauses::invalidate(uint64_t address) {
  const uint64_t line = address >> shift_;
  histories_[line / 64].invalidated |= uint64_t{1} << line % 64;
  const auto found = held_.find(line);
  if (found == held_.end())
    return;
  const uint32_t index = found->second;
  held_.erase(found);
  nodes_[index].line = kNoLine;
  if (nodes_[0].newer != index)
    move(index, nodes_[0].newer);
}

} // namespace memreel::analysis
