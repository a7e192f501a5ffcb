#include "analysis/pipeline.h"

#include <algorithm>

namespace memreel::analysis {
namespace {

constexpr size_t kBlockTouches = 8 << 10;
constexpr size_t kRingBlocks = 32;
/// An analysis takes up to this many blocks in a row, while its own state is in the core's cache.
constexpr size_t kBlocksInATurn = 8;

} // namespace

Pipeline::Pipeline(const std::vector<Analysis *> &analyses, const Needs &needs, unsigned jobs) {
  while (ring_.size() < kRingBlocks)
    ring_.emplace_back(needs, kBlockTouches);
  for (Analysis *analysis : analyses)
    consumers_.push_back({analysis});
  helpers_.emplace(std::min<size_t>(support::threadsFor(jobs) - 1, analyses.size()), [this](unsigned) {
    Lock lock(mutex_);
    workUntil(lock, [] { return false; });
  });
}

Pipeline::~Pipeline() {
  const Lock lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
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
      changed_.wait(lock);
  }
}

void Pipeline::catchUp(Lock &lock, Consumer &consumer) {
  consumer.busy = true;
  for (const uint64_t end = std::min(available(), consumer.next + kBlocksInATurn); consumer.next < end && !stopping_;) {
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
  changed_.notify_all();
}

Block &Pipeline::nextBlock() {
  Lock lock(mutex_);
  workUntil(lock, [this] { return published_ - slowest() < ring_.size(); });
  if (failure_)
    std::rethrow_exception(failure_);
  return ring_[published_ % ring_.size()];
}

void Pipeline::publish() {
  const Lock lock(mutex_);
  // Waking a thread costs more than a block of little work, so let a few gather.
  if (++published_ % kBlocksInATurn == 0)
    changed_.notify_all();
}

void Pipeline::drain() {
  Lock lock(mutex_);
  ended_ = true;
  changed_.notify_all();
  workUntil(lock, [this] { return slowest() == available(); });
  if (failure_)
    std::rethrow_exception(failure_);
}

} // namespace memreel::analysis
