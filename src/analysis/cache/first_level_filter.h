// Simulates the L1 and the TLB of one core through a part of a trace, without knowing what they held when it began.
//
// Under LRU replacement, a set that has been asked for as many different lines as it has ways holds just those lines,
// whatever it held before. So only these first uses may hit or miss depending on the past, and every later lookup has a
// certain outcome. The filter passes on the first uses and the certain misses, in order. Cache::merge settles them
// against the real L1, and sends the misses to the outer levels. The counts are exactly those of one simulation.
#pragma once

#include "analysis/analysis.h"
#include "analysis/cache/cache_levels.h"

namespace memreel::analysis {

/// Who is charged for an access: one more than its context, or zero if it is not counted.
inline uint32_t ownerOf(const Touch &touch) { return touch.counted ? touch.context + 1 : 0; }

/// What a filter leaves for the merge.
struct FilterOutput {
  enum class Kind : uint8_t {
    FirstUse,     // of a line in this part, while its set is not yet known to be full
    Miss,         // a certain one
    WriteBack,    // the miss before pushed out a dirty line that a certain miss had fetched
    FirstUseLeft, // it pushed out a line of a first use, which is the next of `firstUsesLeft`
    FirstPageUse, // as FirstUse, for the TLB
  };
  struct Item {
    uint64_t address; // a global one
    uint32_t owner;
    uint16_t offset; // of `address` in its access
    Kind kind;
  };

  std::vector<Item> items;
  std::vector<NearLevel::Way> firstUsesLeft;
  const Contexts *contexts = nullptr;
  uint32_t contextCount = 0;
  uint32_t thread = 0;
  // Only at the end of a part: what the caches hold, each set's least recently used first.
  std::vector<NearLevel::Way> lastLines;
  std::vector<uint64_t> lastPages;
};

class FirstLevelFilter final : public Observer {
public:
  /// The owner of a line of a first use. Who really fetched it is known only to the merge.
  static constexpr uint32_t kUnknownOwner = UINT32_MAX;

  /// The counts that need no merge.
  struct Counts {
    uint64_t extraLookups = 0; // beyond the first of each access
    uint64_t extraTlbLookups = 0;
    uint64_t tlbMisses = 0;
    uint64_t usedBytes = 0;
    uint64_t streamedLines = 0;
  };

  FirstLevelFilter(const HierarchyShape &shape, Merges &merges, std::function<void(const FilterOutput &)> merge);

  void see(const Batch &batch) override;
  void finish() override;

  const std::vector<uint64_t> &accessesByContext() const { return accesses_; }
  const std::vector<Counts> &countsByOwner() const { return counts_; }

private:
  template <bool IsUsual>
  [[gnu::always_inline]] inline void filter(std::span<const Touch> touches, uint32_t process);
  NearLevel::Way &lookUp(uint64_t address, uint16_t offset, uint32_t owner);
  NearLevel::Way &lookUpPage(uint64_t page, uint32_t owner);
  void add(const FilterOutput::Item &item);
  void handOver();

  const HierarchyShape shape_;
  const LineParts parts_;
  Merges &merges_;
  std::function<void(const FilterOutput &)> merge_;
  std::optional<NearLevel> l1_;
  std::optional<NearLevel> tlb_;
  uint64_t clock_ = 0;
  FilterOutput output_;
  FilterOutput::Item *nextItem_ = nullptr; // in its `items`, which have room to spare until it is handed over
  FilterOutput::Item *itemsEnd_ = nullptr;
  std::vector<uint64_t> accesses_;
  std::vector<Counts> counts_;
};

} // namespace memreel::analysis
