// Counts the accesses and L1 misses of each field of each struct.
#pragma once

#include "analysis/layout/layout_trial.h"

#include <map>

namespace memreel::analysis {

struct SlotCounts {
  uint64_t reads = 0;
  uint64_t writes = 0;
  uint64_t copies = 0;
  uint64_t l1Misses = 0;
  // A bit for each thread that did so while others may have been running.
  uint64_t writers = 0;
  uint64_t users = 0;
};

class LayoutCounts {
public:
  LayoutCounts(const HierarchyShape &shape, StructMaps &maps, bool knowsThreadStarts)
      : maps_(maps), knowsThreadStarts_(knowsThreadStarts), model_(onlyFirstLevel(shape)) {}

  void see(const Batch &batch);
  /// After the last batch, and before what follows.
  void finish();

  const StructCounts &total() const { return total_; }
  const StructCounts &of(const StructMap &map) const { return structs_[map.id].counts; }
  /// Empty if the struct has no access.
  const std::vector<SlotCounts> &slotsOf(const StructMap &map) const { return structs_[map.id].slots; }
  std::vector<StructCounts> byContext(const StructMap &map) const;

private:
  /// A context mostly touches the same bytes of its struct, so their fields are looked up only when that changes.
  struct Streak {
    uint32_t offset = 0;
    uint32_t size = 0;
    StructCounts counts;
    uint64_t threads = 0;
  };
  struct OfContext {
    const StructMap *outer = nullptr;
    std::vector<std::pair<uint32_t, StructCounts>> byStruct;
  };
  struct OfStruct {
    StructCounts counts;
    std::vector<SlotCounts> slots;
    uint64_t lastStreak = 0;
  };

  template <bool IsUsual>
  [[gnu::always_inline]] inline void count(const Batch &batch, std::span<const Touch> touches,
                                           const Placement *placement);
  void seeEvent(const Batch &batch, const Event &event);
  uint64_t bitsOfThread(const Batch &batch);
  void endStreak(uint32_t context);

  StructMaps &maps_;
  bool knowsThreadStarts_;
  CacheModel model_;
  const Contexts *contexts_ = nullptr;
  StructCounts total_;
  std::vector<Streak> streaks_;
  std::vector<OfContext> users_;
  std::vector<OfStruct> structs_;
  uint64_t streakCount_ = 0;
  struct OfProcess {
    uint32_t firstThread;
    int64_t running = 0; // threads and teams that it has started and not joined
  };
  std::map<uint32_t, OfProcess> processes_;
};

} // namespace memreel::analysis
