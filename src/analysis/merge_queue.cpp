#include "analysis/merge_queue.h"

#include <utility>

namespace memreel::analysis {
namespace {

/// The earliest part may always have this much waiting, so that its worker can go on while another merges.
constexpr size_t kBytesOfFirstPart = 1 << 20;

} // namespace

MergeQueue::Part &MergeQueue::partAt(size_t part) {
  if (part - first_ >= parts_.size())
    parts_.resize(part - first_ + 1);
  return parts_[part - first_];
}

bool MergeQueue::isTooFarAhead(size_t part) {
  return part == first_ ? partAt(part).bytes > kBytesOfFirstPart : bytes_ > maxBytes_;
}

bool MergeQueue::runNext(Lock &lock) {
  if (isAbandoned_)
    throw Abandoned();
  if (isMerging_ || parts_.empty())
    return false;
  if (parts_.front().entries.empty()) {
    if (!parts_.front().hasEnded)
      return false;
    parts_.pop_front();
    ++first_;
  } else {
    Entry entry = std::move(parts_.front().entries.front());
    parts_.front().entries.pop_front();
    isMerging_ = true;
    lock.unlock();
    std::exchange(entry.merge, nullptr)();
    lock.lock();
    isMerging_ = false;
    parts_.front().bytes -= entry.bytes;
    bytes_ -= entry.bytes;
  }
  changed_.notify_all();
  return true;
}

void MergeQueue::runNextOrWait(Lock &lock) {
  if (runNext(lock))
    return;
  ++waiting_;
  changed_.wait(lock);
  --waiting_;
}

void MergeQueue::add(size_t part, std::function<void()> merge, size_t bytes) {
  Lock lock(mutex_);
  Part &own = partAt(part);
  own.entries.push_back({std::move(merge), bytes});
  own.bytes += bytes;
  bytes_ += bytes;
  // Waking a thread costs more than a small merge, so let a few gather.
  if (part == first_ && own.bytes >= kBytesOfFirstPart / 4)
    changed_.notify_one();
  while (part == first_ && waiting_ == 0 && runNext(lock)) {
  }
  while (isTooFarAhead(part))
    runNextOrWait(lock);
}

void MergeQueue::endPart(size_t part) {
  Lock lock(mutex_);
  partAt(part).hasEnded = true;
  changed_.notify_all();
  // The next part's backlog is left to its own worker, while this one goes on to a new part.
  while (first_ <= part && runNext(lock)) {
  }
}

void MergeQueue::helpToTheEnd() {
  Lock lock(mutex_);
  while (first_ < partCount_)
    runNextOrWait(lock);
}

void MergeQueue::abandon() {
  const Lock lock(mutex_);
  isAbandoned_ = true;
  changed_.notify_all();
}

} // namespace memreel::analysis
