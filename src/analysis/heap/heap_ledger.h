// The accounts of a heap: what each row has live, its peaks, and the total over time.
#pragma once

#include "analysis/heap/block_tags.h"
#include "analysis/heap/heap.h"

namespace memreel::analysis {

class HeapLedger {
public:
  uint32_t addRow(HeapRow row);
  HeapRow &operator[](uint32_t row) { return accounts_[row].row; }

  void allocate(const BlockTag &block, Position position);
  void release(const BlockTag &block, uint64_t time);
  /// Counts it if it was never used or never read. For each block at its end, unless it lives on through `realloc`.
  void judgeUse(const BlockTag &block);
  /// For each block that is still live, and then `close` once.
  void abandon(const BlockTag &block, uint64_t time);
  void close(uint64_t time);

  HeapResult result(HeapOrder order) const;

private:
  struct Account {
    HeapRow row;
    HeapAmount live;
    uint64_t peaksSeen = 0;
  };

  /// Call it before an account changes.
  void notePeak(Account &account) const;
  HeapPoint &pointAt(uint64_t time);

  std::vector<Account> accounts_;
  HeapAmount live_;
  HeapAmount peak_;
  uint64_t peaks_ = 0; // how often it has risen
  HeapResult result_;
};

} // namespace memreel::analysis
