#include "analysis/layout/layout_counts.h"

#include "analysis/modern_cpu.h"
#include "scan/machine_traffic.h"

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
  if (batch.stream == 0)
    return;
  contexts_ = batch.contexts;
  streaks_.resize(batch.contextCount);
  users_.resize(batch.contextCount);
  model_.coreOf(batch.thread); // a second core ends what is usual
  size_t done = 0;
  const auto countUpTo = [&](size_t end) {
    const std::span<const Touch> touches = batch.touches.subspan(done, end - done);
    if (model_.isUsual())
      runOnModernCpu([&] { count<true>(batch, touches, batch.placements + done); });
    else
      count<false>(batch, touches, batch.placements + done);
    done = end;
  };
  for (const Event &event : batch.events) {
    if (std::holds_alternative<PhaseChange>(event.what) || std::holds_alternative<LibraryWrite>(event.what)) {
      countUpTo(event.touchesBefore);
      seeEvent(batch, event);
    }
  }
  countUpTo(batch.touches.size());
}

void LayoutCounts::seeEvent(const Batch &batch, const Event &event) {
  using format::Note;
  if (const auto *write = std::get_if<LibraryWrite>(&event.what)) {
    Touch touch = write->touch;
    touch.size = std::min<uint16_t>(touch.size, scan::kLockWordBytes);
    if (write->isOfLock)
      count<false>(batch, {&touch, 1}, &write->placement);
    return;
  }
  const auto &change = std::get<PhaseChange>(event.what);
  int64_t &running = processes_.at(batch.process).running;
  running += change.note == Note::Spawning || change.note == Note::TeamFork;
  running -= (change.note == Note::Joined && change.address != 0) || change.note == Note::TeamJoin;
}

/// What a process's first thread does while it is alone, such as setting things up, takes lines from nobody.
uint64_t LayoutCounts::bitsOfThread(const Batch &batch) {
  const OfProcess &process = processes_.try_emplace(batch.process, batch.thread).first->second;
  if (batch.thread == process.firstThread)
    return process.running != 0 || !knowsThreadStarts_ ? 1 : 0;
  // Later threads have two bits, so that none of them passes for the only user.
  const uint32_t number = batch.thread - process.firstThread;
  return number < 62 ? uint64_t{1} << number : uint64_t{3} << 62;
}

template <bool IsUsual>
void LayoutCounts::count(const Batch &batch, std::span<const Touch> touches, const Placement *placement) {
  const uint64_t thread = bitsOfThread(batch);
  FirstLevelMisses misses;
  CacheModel::Run<FirstLevelMisses, IsUsual> run(model_, model_.coreOf(batch.thread), misses);
  const uint64_t processBase = globalAddress(batch.process, 0);
  Streak *const streaks = streaks_.data();
  for (const Touch &touch : touches) {
    Streak &streak = streaks[touch.context];
    if (const uint32_t offset = placement++->outerOffset; streak.offset != offset || streak.size != touch.size)
        [[unlikely]] {
      endStreak(touch.context);
      streak = {offset, touch.size, {}};
    }
    streak.counts.accesses += touch.counted;
    streak.threads |= thread;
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
      const bool isWrite = site.kind != SiteKind::Read;
      slot.users |= streak.threads;
      slot.writers |= isWrite ? streak.threads : 0;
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
