#include "analysis/layout/layout_counts.h"

#include "analysis/modern_cpu.h"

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
  if (batch.touches.empty())
    return;
  contexts_ = batch.contexts;
  streaks_.resize(batch.contextCount);
  users_.resize(batch.contextCount);
  model_.coreOf(batch.thread); // a second core ends what is usual
  if (model_.isUsual())
    runOnModernCpu([&] { count<true>(batch); });
  else
    count<false>(batch);
}

template <bool IsUsual>
[[gnu::always_inline]] inline void LayoutCounts::count(const Batch &batch) {
  FirstLevelMisses misses;
  CacheModel::Run<FirstLevelMisses, IsUsual> run(model_, model_.coreOf(batch.thread), misses);
  const uint64_t processBase = globalAddress(batch.process, 0);
  Streak *const streaks = streaks_.data();
  const Placement *placement = batch.placements;
  for (const Touch &touch : batch.touches) {
    Streak &streak = streaks[touch.context];
    if (const uint32_t offset = placement++->outerOffset; streak.offset != offset || streak.size != touch.size)
        [[unlikely]] {
      endStreak(touch.context);
      streak = {offset, touch.size, {}};
    }
    streak.counts.accesses += touch.counted;
    if (const uint64_t address = processBase | localAddress(touch.address); !run.hits(address, touch.size, touch.write))
        [[unlikely]] {
      misses.count = 0;
      run.accessSlowly(address, touch.size, touch.write, 0);
      streak.counts.l1Misses += touch.counted ? misses.count : 0;
    }
  }
}

[[gnu::noinline]] void LayoutCounts::endStreak(uint32_t context) {
  const Streak streak = std::exchange(streaks_[context], {});
  total_ += streak.counts;
  const names::Type *outer = (*contexts_)[context].outer;
  if (!outer || streak.counts.accesses == 0)
    return;
  OfContext &user = users_[context];
  if (!user.outer) {
    user.outer = &maps_.of(*outer);
    structs_.resize(maps_.all().size());
  }
  const Site &site = *(*contexts_)[context].site;
  ++streakCount_;
  forEachPiece({user.outer, 0, 0, streak.offset, uint64_t{streak.offset} + streak.size}, [&](const StructPiece &piece) {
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
