// A cell for each piece of a program's memory. Only pages that are touched take room.
#pragma once

#include "analysis/analysis.h"
#include "support/hash.h"

#include <algorithm>
#include <tsl/robin_map.h>

namespace memreel::analysis {

/// The table takes the low bits, which addresses and packed ids share.
struct MixingHash {
  size_t operator()(uint64_t key) const { return (key ^ key >> 29) * support::kHashMultiplier >> 32; }
};

/// A cell's index is a globalAddress divided by the bytes that a cell stands for. Cells never move.
template <class Cell, size_t PageCells>
class Shadow {
public:
  /// Null if its page is new and `mayGrow` is false.
  Cell *at(uint64_t index, bool mayGrow = true) {
    const uint64_t number = index / PageCells;
    Recent &recent = recentOf(number);
    if (recent.number != number) [[unlikely]] {
      Page *page = load(number, mayGrow);
      if (!page)
        return nullptr;
      recent = {number, page};
    }
    return recent.page->data() + index % PageCells;
  }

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
        __builtin_prefetch(cells[i] = at(indexOf(begin + i), grows));
      for (size_t i = 0; i < count; ++i)
        visit(begin + i, indexOf(begin + i), cells[i]);
    }
  }

  /// Calls `visit(index, cell)` for the cells that exist from `first` up to `end`, in rising order.
  template <class Visit>
  void forRange(uint64_t first, uint64_t end, const Visit &visit) {
    forPages(first, end, [&](uint64_t number, Page &page) { visitPage(number, page, first, end, visit); });
  }
  template <class Visit>
  void forAll(const Visit &visit) {
    forRange(0, UINT64_MAX, visit);
  }
  /// As forRange, and then frees the pages that lie wholly inside. `visit` must reset the cells for the others.
  template <class Visit>
  void release(uint64_t first, uint64_t end, const Visit &visit) {
    forPages(first, end, [&](uint64_t number, Page &page) {
      visitPage(number, page, first, end, visit);
      if (number * PageCells >= first && (number + 1) * PageCells <= end) {
        recentOf(number) = {};
        pages_.erase(number);
      }
    });
  }

  uint64_t cells() const { return pages_.size() * PageCells; }
  uint64_t bytes() const { return cells() * sizeof(Cell); }

private:
  static constexpr size_t kAhead = 64;
  using Page = std::array<Cell, PageCells>;
  struct Recent {
    uint64_t number = UINT64_MAX;
    Page *page = nullptr;
  };

  Recent &recentOf(uint64_t number) { return recent_[number % recent_.size()]; }

  [[gnu::noinline]] Page *load(uint64_t number, bool mayGrow) {
    if (auto found = pages_.find(number); found != pages_.end())
      return found->second.get();
    return mayGrow ? (pages_[number] = std::make_unique<Page>()).get() : nullptr;
  }

  template <class Visit>
  void forPages(uint64_t first, uint64_t end, const Visit &visit) {
    if (first >= end)
      return;
    const uint64_t low = first / PageCells;
    const uint64_t high = (end - 1) / PageCells;
    auto visitIfThere = [&](uint64_t number) {
      if (Page *page = recentOf(number).number == number ? recentOf(number).page : load(number, false))
        visit(number, *page);
    };
    if (high - low <= pages_.size()) {
      for (uint64_t number = low; number <= high; ++number)
        visitIfThere(number);
      return;
    }
    std::vector<uint64_t> numbers;
    for (const auto &entry : pages_)
      if (entry.first >= low && entry.first <= high)
        numbers.push_back(entry.first);
    std::ranges::sort(numbers);
    std::ranges::for_each(numbers, visitIfThere);
  }

  template <class Visit>
  static void visitPage(uint64_t number, Page &page, uint64_t first, uint64_t end, const Visit &visit) {
    const uint64_t start = number * PageCells;
    for (uint64_t index = std::max(first, start), stop = std::min(end, start + PageCells); index < stop; ++index)
      visit(index, page[index - start]);
  }

  std::array<Recent, 2048> recent_;
  tsl::robin_map<uint64_t, std::unique_ptr<Page>, MixingHash> pages_;
};

/// The bits from `first` up to `end`, where first < end <= 64.
inline uint64_t bitsBetween(uint64_t first, uint64_t end) { return ~uint64_t{0} >> (64 - (end - first)) << first; }

} // namespace memreel::analysis
