// Reuse distances, the miss-ratio curve and the working set. Nothing is sampled, so every figure is exact.
//
// An access makes one lookup for each cache line that it touches. A lookup's distance is the number of other lines
// that were touched since its own line last was, by any thread. A fully associative LRU cache of N lines misses just
// the first lookup of each line, and those whose distance is N or more.
#pragma once

#include "analysis/grouping.h"

namespace memreel::analysis {

struct ReuseOptions {
  uint32_t lineBytes = 64;        // a power of two
  uint64_t cacheBytes = 32 << 10; // the size that ReuseCounts::misses is for; a multiple of `lineBytes`
};

struct ReuseCounts {
  uint64_t first = 0;  // lookups of a line that was never touched before
  uint64_t misses = 0; // with the first ones
  /// Entry k counts the reuses that hit in a cache of 2^k lines, and in none of half that.
  std::array<uint64_t, 33> octaves{};

  uint64_t reuses() const;
  uint64_t lookups() const { return first + reuses(); }
  /// The least power of two of lines in which so many percent of the reuses hit. Zero if there is no reuse.
  uint64_t linesFor(unsigned percent) const;
  ReuseCounts &operator+=(const ReuseCounts &other);
};

struct CurvePoint {
  uint64_t cacheBytes = 0;
  uint64_t misses = 0; // of ReuseResult::total.lookups()
};

struct WorkingSetPoint {
  Position start;
  uint64_t bytes = 0;     // of the lines that were touched in this window
  uint64_t footprint = 0; // of those that were touched in it or before it
};

/// Window i starts i * `window` accesses after `--from`, whether they pass the filters or not. The last may be short.
struct WorkingSet {
  uint64_t window = 1;
  std::vector<WorkingSetPoint> points;
};

struct ReuseResult {
  ReuseOptions options;
  GroupBy by = GroupBy::Line;
  ReuseCounts total;
  std::vector<Row<ReuseCounts>> rows; // the most misses first
  /// Eight sizes to each doubling, up to the first at which only first lookups miss.
  std::vector<CurvePoint> curve;
  WorkingSet workingSet;       // at most 256 windows
  WorkingSet coarseWorkingSet; // at most 16
};

class Reuse : public Analysis {
public:
  explicit Reuse(const ReuseOptions &options = {});
  ~Reuse() override;

  Needs needs() const override { return {.ticks = true, .history = true}; }
  void see(const Batch &batch) override;

  ReuseResult result(const Grouping &grouping) const;

private:
  class State;
  std::unique_ptr<State> state_;
};

} // namespace memreel::analysis
