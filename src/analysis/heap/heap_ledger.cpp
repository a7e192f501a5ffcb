#include "analysis/heap/heap_ledger.h"

namespace memreel::analysis {
namespace {

constexpr size_t kPoints = 256;

void addTo(HeapCounts &total, const HeapCounts &counts) {
  for (auto amount : {&HeapCounts::allocated, &HeapCounts::atPeak, &HeapCounts::neverFreed, &HeapCounts::neverUsed,
                      &HeapCounts::neverRead})
    total.*amount += counts.*amount;
  for (auto number :
       {&HeapCounts::lifetimes, &HeapCounts::shortLived, &HeapCounts::readBytes, &HeapCounts::writtenBytes})
    total.*number += counts.*number;
}

std::array<uint64_t, 3> weightOf(const HeapCounts &counts, HeapOrder order) {
  const std::array weights = {counts.allocated.bytes, counts.allocated.blocks, counts.peak.bytes,
                              counts.neverFreed.bytes, counts.neverUsed.bytes};
  return {weights[static_cast<size_t>(order)], counts.allocated.bytes, counts.allocated.blocks};
}

} // namespace

HeapAmount &HeapAmount::operator+=(const HeapAmount &other) {
  blocks += other.blocks;
  bytes += other.bytes;
  return *this;
}

HeapAmount &HeapAmount::operator-=(const HeapAmount &other) {
  blocks -= other.blocks;
  bytes -= other.bytes;
  return *this;
}

uint32_t HeapLedger::addRow(HeapRow row) {
  accounts_.push_back({.row = std::move(row), .live = {}});
  return accounts_.size() - 1;
}

void HeapLedger::notePeak(Account &account) const {
  if (account.peaksSeen != peaks_)
    account.row.counts.atPeak = account.live;
  account.peaksSeen = peaks_;
}

HeapPoint &HeapLedger::pointAt(uint64_t time) {
  std::vector<HeapPoint> &points = result_.timeline;
  while (time >= points.size() * result_.window) {
    if (points.size() < kPoints) {
      points.push_back({live_.bytes, live_.bytes, 0});
      continue;
    }
    for (size_t i = 0; i < kPoints / 2; ++i) {
      const HeapPoint early = points[2 * i];
      const HeapPoint late = points[2 * i + 1];
      points[i] = {std::max(early.peakBytes, late.peakBytes), late.endBytes, early.allocations + late.allocations};
    }
    points.resize(kPoints / 2);
    result_.window *= 2;
  }
  return points.back();
}

void HeapLedger::allocate(const BlockTag &block, Position position) {
  const HeapAmount amount{1, block.size};
  Account &account = accounts_[block.row];
  HeapCounts &counts = account.row.counts;
  notePeak(account);
  counts.allocated += amount;
  account.live += amount;
  if (account.live.bytes > counts.peak.bytes || counts.peak.blocks == 0)
    counts.peak = account.live;
  if (account.row.pool)
    return;
  HeapPoint &point = pointAt(block.born);
  live_ += amount;
  point = {std::max(point.peakBytes, live_.bytes), live_.bytes, point.allocations + 1};
  if (live_.bytes > peak_.bytes || peak_.blocks == 0) {
    peak_ = live_;
    ++peaks_;
    result_.peakTime = block.born;
    result_.peakPosition = position;
  }
}

void HeapLedger::judgeUse(const BlockTag &block) {
  HeapRow &row = accounts_[block.row].row;
  if (!block.read && !row.library)
    (block.written ? row.counts.neverRead : row.counts.neverUsed) += {1, block.size};
}

void HeapLedger::release(const BlockTag &block, uint64_t time) {
  Account &account = accounts_[block.row];
  account.row.counts.lifetimes += time - block.born;
  notePeak(account);
  account.live -= {1, block.size};
  account.row.counts.shortLived += time - block.born < kShortLife;
  if (account.row.pool)
    return;
  HeapPoint &point = pointAt(time);
  live_ -= {1, block.size};
  point.endBytes = live_.bytes;
}

void HeapLedger::abandon(const BlockTag &block, uint64_t time) {
  judgeUse(block);
  HeapCounts &counts = accounts_[block.row].row.counts;
  counts.lifetimes += time - block.born;
  counts.neverFreed += {1, block.size};
}

void HeapLedger::close(uint64_t time) {
  pointAt(time);
  result_.duration = time;
  for (Account &account : accounts_) {
    notePeak(account);
    if (!account.row.pool)
      addTo(result_.total, account.row.counts);
  }
  result_.total.peak = peak_;
}

HeapResult HeapLedger::result(HeapOrder order) const {
  std::vector<const Account *> ranked;
  ranked.reserve(accounts_.size());
  for (const Account &account : accounts_)
    ranked.push_back(&account);
  std::ranges::sort(ranked, [&](const Account *left, const Account *right) {
    return std::pair(weightOf(right->row.counts, order), left) < std::pair(weightOf(left->row.counts, order), right);
  });
  HeapResult result = result_;
  for (const Account *account : ranked)
    result.rows.push_back(account->row);
  return result;
}

} // namespace memreel::analysis
