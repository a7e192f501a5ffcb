#include "analysis/pipeline.h"

#include "replay/cores.h"

#include <algorithm>

namespace memreel::analysis {
namespace {

constexpr size_t kRingBlocks = 16;
constexpr std::chrono::milliseconds kAwakeWait(5);

} // namespace

Block::Block(const Needs &needs)
    : touches(kTouches), placements(needs.objects ? kTouches : 0), values(needs.values ? kTouches : 0),
      ticks(needs.ticks ? kTouches : 0), wideValues(needs.values ? kWideBytes + UINT16_MAX : 0) {}

void Block::showTo(Analysis &analysis) const {
  for (const auto &step : steps) {
    if (const auto *batch = std::get_if<Batch>(&step))
      analysis.see(*batch);
    else if (const auto *change = std::get_if<HeapChange>(&step))
      analysis.seeHeap(*change);
    else
      analysis.seeGap();
  }
}

Pipeline::Pipeline(const std::vector<Analysis *> &analyses, const Needs &needs, unsigned jobs)
    : ring_(kRingBlocks, Block(needs)) {
  for (Analysis *analysis : analyses)
    consumers_.push_back({analysis});
  const size_t threads = std::min<size_t>(replay::threadsFor(jobs), analyses.size() + 1);
  try {
    while (workers_.size() + 1 < threads)
      workers_.emplace_back([this] {
        Lock lock(mutex_);
        workUntil(lock, [] { return false; });
      });
  } catch (...) {
    stop();
    throw;
  }
}

Pipeline::~Pipeline() { stop(); }

void Pipeline::stop() {
  const Lock lock(mutex_);
  stopping_ = true;
  announceChange();
}

void Pipeline::announceChange() {
  ++changes_;
  changed_.notify_all();
}

/// Stays awake for a while: in a virtual machine a thread that sleeps is often woken on its waker's core, and the two
/// then take turns there.
void Pipeline::awaitChange(Lock &lock) {
  const uint64_t seen = changes_;
  lock.unlock();
  const auto deadline = std::chrono::steady_clock::now() + kAwakeWait;
  while (changes_ == seen && std::chrono::steady_clock::now() < deadline)
    std::this_thread::yield();
  lock.lock();
  changed_.wait(lock, [&] { return changes_ != seen; });
}

uint64_t Pipeline::slowest() const {
  uint64_t next = available();
  for (const Consumer &consumer : consumers_)
    next = std::min(next, consumer.next);
  return next;
}

template <class Condition>
void Pipeline::workUntil(Lock &lock, const Condition &isDone) {
  while (!stopping_ && !isDone()) {
    Consumer *last = nullptr;
    for (Consumer &consumer : consumers_)
      if (!consumer.busy && consumer.next < (last ? last->next : available()))
        last = &consumer;
    if (last)
      catchUp(lock, *last);
    else
      awaitChange(lock);
  }
}

/// Takes several blocks in a row, while the analysis's state is in this core's cache.
void Pipeline::catchUp(Lock &lock, Consumer &consumer) {
  consumer.busy = true;
  for (const uint64_t end = std::min(available(), consumer.next + kRingBlocks / 2);
       consumer.next < end && !stopping_;) {
    const Block *block = consumer.next < published_ ? &ring_[consumer.next % ring_.size()] : nullptr;
    std::exception_ptr failure;
    lock.unlock();
    try {
      block ? block->showTo(*consumer.analysis) : consumer.analysis->finish();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (failure && !stopping_) {
      failure_ = failure;
      stopping_ = true;
    }
    ++consumer.next;
  }
  consumer.busy = false;
  announceChange();
}

Block &Pipeline::freeBlock() {
  Lock lock(mutex_);
  workUntil(lock, [this] { return published_ - slowest() < ring_.size(); });
  if (failure_)
    throw Stopped();
  Block &block = ring_[published_ % ring_.size()];
  block.steps.clear();
  return block;
}

void Pipeline::publish() {
  const Lock lock(mutex_);
  // Waking a thread costs more than a block of little work, so let a few gather.
  if (++published_ % (kRingBlocks / 4) == 0)
    announceChange();
}

void Pipeline::drain() {
  Lock lock(mutex_);
  ended_ = true;
  announceChange();
  workUntil(lock, [this] { return slowest() == available(); });
  if (failure_)
    std::rethrow_exception(failure_);
}

} // namespace memreel::analysis
