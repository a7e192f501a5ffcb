#include "analysis/layout/layout_sample.h"

namespace memreel::analysis {
namespace {

constexpr size_t kRunLength = 32 << 10;
constexpr size_t kRuns = 64;
constexpr size_t kWarmUp = kRunLength / 8;

/// SplitMix64's finaliser. Evenly spaced runs could fall in step with the program's loops.
uint64_t scramble(uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

} // namespace

void LayoutSample::see(const Batch &batch, StructMaps &maps) {
  for (size_t i = 0; i < batch.touches.size();) {
    const uint64_t index = seen_ + i;
    if (index % kRunLength == 0)
      begin(index / kRunLength);
    const size_t end = std::min(batch.touches.size(), i + kRunLength - index % kRunLength);
    for (; filling_ && i < end; ++i)
      filling_->accesses.push_back(StructAccess::of(batch, i, maps));
    i = end;
  }
  seen_ += batch.touches.size();
}

void LayoutSample::begin(uint64_t number) {
  if (filling_ && std::ranges::none_of(filling_->accesses, &StructAccess::counted))
    filling_->rank = UINT64_MAX;
  const uint64_t rank = scramble(number + 1);
  isWhole_ = runs_.size() < kRuns;
  filling_ = isWhole_ ? &runs_.emplace_back() : &*std::ranges::max_element(runs_, {}, &Run::rank);
  if (!isWhole_ && filling_->rank < rank) {
    filling_ = nullptr;
    return;
  }
  filling_->number = number;
  filling_->rank = rank;
  filling_->accesses.clear();
  filling_->accesses.reserve(kRunLength);
}

void LayoutSample::finish() {
  filling_ = nullptr;
  std::ranges::sort(runs_, {}, &Run::number);
  // Where the filters pass little, warming up could take all of it.
  if (counted() < 4 * kRunLength)
    return;
  uint64_t next = 0;
  for (Run &run : runs_) {
    for (size_t i = 0; run.number != next && i < std::min(kWarmUp, run.accesses.size()); ++i)
      run.accesses[i].counted = false;
    next = run.number + 1;
  }
}

uint64_t LayoutSample::counted() const {
  uint64_t count = 0;
  for (const Run &run : runs_)
    count += std::ranges::count_if(run.accesses, &StructAccess::counted);
  return count;
}

} // namespace memreel::analysis
