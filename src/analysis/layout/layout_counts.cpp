#include "analysis/layout/layout_counts.h"

#include <utility>

namespace memreel::analysis {
namespace {

struct FirstLevelMisses : CacheObserver {
  static constexpr bool kSeesOuterLevels = false;
  uint64_t count = 0;

  void miss(CacheLevel, uint64_t) { ++count; }
};

} // namespace

void LayoutCounts::see(const Batch &batch) {
  contexts_ = batch.contexts;
  streaks_.resize(batch.contextCount);
  users_.resize(batch.contextCount);
  FirstLevelMisses misses;
  CacheModel::Run<FirstLevelMisses> run(model_, model_.coreOf(batch.thread), misses);
  for (size_t i = 0; i < batch.touches.size(); ++i) {
    const Touch &touch = batch.touches[i];
    misses.count = 0;
    run.access(globalAddress(batch.process, touch.address), touch.size, touch.write);
    if (!touch.counted)
      continue;
    total_ += {1, misses.count};
    const Placement &placement = batch.placements[i];
    if (!placement.outer)
      continue;
    Streak &streak = streaks_[touch.context];
    if (streak.outer != placement.outer || streak.offset != placement.outerOffset || streak.size != touch.size) {
      endStreak(touch.context);
      streak = {placement.outer, placement.outerOffset, touch.size, {}};
    }
    streak.counts += {1, misses.count};
  }
}

void LayoutCounts::endStreak(uint32_t context) {
  const Streak streak = std::exchange(streaks_[context], {});
  if (!streak.outer)
    return;
  OfContext &user = users_[context];
  if (!user.outer || user.outer->type != streak.outer) {
    user.outer = &maps_.of(*streak.outer);
    structs_.resize(maps_.all().size());
  }
  const Site &site = *(*contexts_)[context].site;
  ++streakCount_;
  forEachPiece({user.outer, 0, 0, streak.offset, uint64_t{streak.offset} + streak.size}, [&](const Piece &piece) {
    const StructMap &map = *piece.map;
    OfStruct &counted = structs_[map.id];
    uint64_t misses = 0;
    // An access that covers many instances is one access to their struct.
    if (std::exchange(counted.lastStreak, streakCount_) != streakCount_) {
      counted.slots.resize(map.slots.size());
      counted.counts += streak.counts;
      auto entry = std::ranges::find(user.byStruct, map.id, &std::pair<uint32_t, StructCounts>::first);
      if (entry == user.byStruct.end())
        entry = user.byStruct.insert(entry, {map.id, {}});
      entry->second += streak.counts;
      misses = streak.counts.l1Misses;
    }
    map.forEachSlot(piece.from, piece.to, [&](size_t index, uint64_t from, uint64_t to) {
      SlotCounts &slot = counted.slots[index];
      slot.l1Misses += std::exchange(misses, 0);
      const bool isWrite = site.kind == SiteKind::Write;
      (isWrite ? slot.writes : slot.reads) += streak.counts.accesses;
      if (site.range && !isWrite && to - from < streak.size)
        slot.copies += streak.counts.accesses;
    });
  });
}

void LayoutCounts::finish() {
  for (uint32_t context = 0; context < streaks_.size(); ++context)
    endStreak(context);
  structs_.resize(maps_.all().size());
}

std::vector<StructCounts> LayoutCounts::byContext(const StructMap &map) const {
  std::vector<StructCounts> counts(users_.size());
  for (size_t context = 0; context < users_.size(); ++context)
    for (const auto &[id, ofStruct] : users_[context].byStruct)
      if (id == map.id)
        counts[context] = ofStruct;
  return counts;
}

} // namespace memreel::analysis
