// Simulates caches and a TLB, and says whose misses they are. The model sees every access, whatever the filters.
#pragma once

#include "analysis/cache/cache_model.h"
#include "analysis/cache/first_level_filter.h"
#include "analysis/grouping.h"
#include "analysis/strides.h"

namespace memreel::analysis {

class MissCauses;

struct CacheOptions {
  HierarchyShape shape;
  bool causes = false;     // sort misses by cause, which is slower
  bool prefetcher = false; // count the misses that a prefetcher would hide as hits
};

struct LevelCounts {
  uint64_t readMisses = 0;
  uint64_t writeMisses = 0;
  uint64_t hidden = 0;  // by a prefetcher. They are among the misses unless CacheOptions::prefetcher is set
  uint64_t exposed = 0; // the other misses
  // Only with CacheOptions::causes.
  uint64_t compulsory = 0;
  uint64_t capacity = 0;
  uint64_t conflict = 0;
  uint64_t coherence = 0;

  uint64_t misses() const { return readMisses + writeMisses; }
  uint64_t fetches() const { return hidden + exposed; }
};

struct CacheCounts {
  uint64_t reads = 0;
  uint64_t writes = 0;
  uint64_t lookups = 0;              // an access makes one for each L1 line that it touches
  std::array<LevelCounts, 3> levels; // by CacheLevel
  uint64_t tlbLookups = 0;           // an access makes one for each page that it touches
  uint64_t tlbMisses = 0;
  uint64_t writeBacks = 0; // to memory, which these accesses set off
  uint64_t usedBytes = 0;  // of the lines that these accesses brought into L1, by any access while they were there

  // How the L1 misses follow one another.
  Strides strides;
  uint64_t sweeps = 0;          // times that they turned back to begin again
  uint64_t neighbourSweeps = 0; // of those, less than a line beside the sweep before
  uint64_t streamedBytes = 0;   // of `usedBytes`, those of expressions that miss line after line and seldom turn back
  uint64_t taken = 0;           // misses of lines that another core has just taken; known without the causes too

  const LevelCounts &l1() const { return levels[0]; }
  const LevelCounts &l2() const { return levels[1]; }
  const LevelCounts &ll() const { return levels[2]; }
  uint64_t accesses() const { return reads + writes; }
  /// What its misses may cost, in the unit of Finding::cost. Those that a prefetcher hides cost little.
  double cost() const;
  CacheCounts &operator+=(const CacheCounts &other);
};

enum class CacheOrder : uint8_t { L1, L2, Ll, Tlb };

/// What to try at a line that has many of the L1 misses.
struct CacheAdvice {
  enum class Kind : uint8_t {
    LoopOrder, // the inner loop takes long steps, and the outer one short steps
    Tile,      // the same, but the line walks another array the right way round
    Stride,    // long steps that use little of each line
    Scattered, // no stride, and little of each line is used
    Conflict,
    Coherence,
  };
  Kind kind;
  const SourceLocation *line;
  CacheCounts counts;
  int64_t stride = 0;
};

struct CacheResult {
  CacheOptions options;
  GroupBy by = GroupBy::Line;
  unsigned coresUsed = 0;
  bool threadsOverlap = false;
  CacheCounts total;
  std::vector<Row<CacheCounts>> rows;
  std::vector<CacheAdvice> advice; // by line, whatever `by` is; the most costly first
};

class Cache final : public Analysis {
public:
  Cache(const Trace &trace, const CacheOptions &options);
  ~Cache() override;

  Needs needs() const override { return {.history = true}; }
  Division division() const override;
  bool wantsOverlap() const override { return true; }
  void see(const Batch &batch) override;
  Observer *addWorker(Merges &merges) override;
  void finish() override;

  CacheResult result(const Grouping &grouping, CacheOrder order = CacheOrder::L1) const;

private:
  template <bool WithCauses>
  struct Bookkeeper;
  struct CoreState;
  /// The L1 misses of one expression: a loop sweeps through memory, and then turns back to sweep again.
  struct Sweep {
    Walk walk;
    uint64_t start = 0;
    uint64_t length = 0; // in strides
  };

  /// Gets ready for accesses of this thread, with contexts below the count.
  CoreState &turnTo(uint32_t thread, const Contexts &contexts, uint32_t contextCount);
  template <bool WithCauses, bool IsUsual>
  [[gnu::always_inline]] inline void simulate(std::span<const Touch> touches, uint32_t process, CoreState &state);
  void merge(const FilterOutput &output);
  static void takeOverLastLines(const FilterOutput &output, CoreState &state);
  void translate(CoreState &state, uint64_t address, uint32_t size, uint32_t owner);
  /// Returns whether it continues a stride that a prefetcher can follow.
  bool followMiss(uint32_t context, uint64_t address, CacheCounts &counts);
  void findStreams();

  const Trace &trace_;
  CacheOptions options_;
  CacheModel model_;
  std::vector<std::unique_ptr<CoreState>> cores_;
  std::unique_ptr<MissCauses> llCauses_;
  // By owner: one more than a context, or zero for accesses that are not counted. After `finish`, by context.
  std::vector<CacheCounts> counts_;
  std::vector<uint64_t> accesses_; // by context; apart from the rest, since every access adds to them
  const Contexts *contexts_ = nullptr;
  Walkers walkers_;
  WalkerStates<Sweep> sweeps_;
  std::vector<Sweep *> sweepOfContext_;
  std::deque<FirstLevelFilter> filters_; // one for each worker
};

/// From the rows of a result by line.
std::vector<CacheAdvice> adviseOn(const std::vector<Row<CacheCounts>> &lines, const CacheCounts &total,
                                  uint32_t lineBytes);

} // namespace memreel::analysis
