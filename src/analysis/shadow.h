// Shadow memory that is looked up for a batch of touches at a time.
#pragma once

#include "analysis/analysis.h"
#include "support/shadow.h"

namespace memreel::analysis {

using support::MixingHash;

/// A cell's index is a globalAddress divided by the bytes that a cell stands for. Cells never move.
template <class Cell, size_t PageCells>
class Shadow : public support::Shadow<Cell, PageCells> {
public:
  /// Calls `visit(i, index, cell)` for the first byte of each touch. Cells are fetched well ahead, so that the misses
  /// of the machine's own cache overlap. `mayGrow` is asked now and then.
  template <class MayGrow, class Visit>
  [[gnu::always_inline]] void forTouches(const Batch &batch, size_t begin, size_t end, unsigned shift,
                                         const MayGrow &mayGrow, const Visit &visit) {
    const Touch *touches = batch.touches.data();
    const uint64_t processBase = globalAddress(batch.process, 0);
    auto indexOf = [=](size_t i) { return (processBase | localAddress(touches[i].address)) >> shift; };
    std::array<Cell *, kAhead> cells;
    for (; begin < end; begin += kAhead) {
      const size_t count = std::min(kAhead, end - begin);
      const bool grows = mayGrow();
      for (size_t i = 0; i < count; ++i)
        __builtin_prefetch(cells[i] = this->at(indexOf(begin + i), grows));
      for (size_t i = 0; i < count; ++i)
        visit(begin + i, indexOf(begin + i), cells[i]);
    }
  }

private:
  static constexpr size_t kAhead = 64;
};

/// The bits from `first` up to `end`, where first < end <= 64.
inline uint64_t bitsBetween(uint64_t first, uint64_t end) { return ~uint64_t{0} >> (64 - (end - first)) << first; }

} // namespace memreel::analysis
