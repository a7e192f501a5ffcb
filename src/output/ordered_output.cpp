#include "output/ordered_output.h"

#include <thread>
#include <utility>

namespace memreel::output {
namespace {

constexpr size_t kMaxWaitingBytes = 32U << 20;
constexpr size_t kBlocksInTurn = 4;

} // namespace

void OrderedOutput::run(const std::function<void(OrderedOutput &)> &produce,
                        const std::function<void(std::string_view)> &write) {
  OrderedOutput output;
  std::thread producer([&] {
    try {
      produce(output);
    } catch (...) {
      output.abandon(std::current_exception());
    }
    std::scoped_lock lock(output.mutex_);
    output.produced_ = true;
    output.changed_.notify_all();
  });
  try {
    output.drain(write);
  } catch (...) {
    output.abandon(std::current_exception());
  }
  producer.join();
  if (output.failure_)
    std::rethrow_exception(output.failure_);
}

void OrderedOutput::add(size_t part, Block &block) {
  if (block.size() == 0)
    return;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] {
    return failure_ || (part == turn_ ? parts_[part].blocks.size() < kBlocksInTurn : waitingBytes_ < kMaxWaitingBytes);
  });
  if (failure_)
    std::rethrow_exception(failure_);
  waitingBytes_ += block.capacity();
  parts_[part].blocks.push_back(std::exchange(block, {}));
  if (!spare_.empty()) {
    block = std::move(spare_.back());
    spare_.pop_back();
  }
  changed_.notify_all();
}

void OrderedOutput::finish(size_t part) {
  std::scoped_lock lock(mutex_);
  parts_[part].finished = true;
  changed_.notify_all();
}

void OrderedOutput::abandon(std::exception_ptr cause) {
  std::scoped_lock lock(mutex_);
  if (!failure_)
    failure_ = std::move(cause);
  changed_.notify_all();
}

void OrderedOutput::drain(const std::function<void(std::string_view)> &write) {
  std::unique_lock lock(mutex_);
  while (true) {
    Part &part = parts_[turn_];
    changed_.wait(lock, [&] { return failure_ || produced_ || part.finished || !part.blocks.empty(); });
    if (failure_ || (part.blocks.empty() && !part.finished))
      return;
    if (part.blocks.empty()) {
      parts_.erase(turn_++);
    } else {
      Block block = std::move(part.blocks.front());
      part.blocks.pop_front();
      lock.unlock();
      write(block.text());
      lock.lock();
      waitingBytes_ -= block.capacity();
      block.clear();
      if (spare_.size() < kBlocksInTurn)
        spare_.push_back(std::move(block));
    }
    changed_.notify_all();
  }
}

} // namespace memreel::output
