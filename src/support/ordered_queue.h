// Passes the chunks that several threads make to one consumer, in order and with bounded memory.
//
//   OrderedQueue<std::string> queue(kMostWaiting, [](std::string &text) { print(text); });
//   queue.run(parts, jobs, [&](size_t part, unsigned worker) {
//     for (std::string text; makeMore(part, text); text.clear())
//       queue.add(part, text);
//   });
//
// The consumer has no thread of its own. The thread whose part has the turn runs it, while the chunk is in its cache.
#pragma once

#include "support/scheduler.h"

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <utility>

namespace memreel::support {

template <class Chunk>
class OrderedQueue {
public:
  /// `consume` gets every chunk of part 0, then every chunk of part 1, and so on, one at a time.
  OrderedQueue(size_t mostWaiting, std::function<void(Chunk &)> consume)
      : mostWaiting_(mostWaiting), consume_(std::move(consume)) {}

  /// As parallelForWorkers, where `work` adds the chunks of its part. Passes on what it or the consumer throws.
  void run(size_t parts, unsigned jobs, const std::function<void(size_t part, unsigned worker)> &work) {
    parallelForWorkers(parts, jobs, [&](size_t part, unsigned worker) {
      try {
        work(part, worker);
        finish(part);
      } catch (...) {
        abandon(std::current_exception());
        throw;
      }
    });
  }

  /// Leaves in `chunk` one that has been consumed, or a new one, to clear and fill again. Waits if `mostWaiting` chunks
  /// are ahead of their turn.
  void add(size_t part, Chunk &chunk) {
    Lock lock(mutex_);
    changed_.wait(lock, [&] { return failure_ || part == turn_ || waiting_ < mostWaiting_; });
    if (failure_)
      std::rethrow_exception(failure_);
    if (part == turn_) {
      drain(lock, parts_[part]);
      lock.unlock();
      return consume_(chunk);
    }
    parts_[part].chunks.push_back(std::exchange(chunk, Chunk()));
    ++waiting_;
    if (!spare_.empty()) {
      chunk = std::move(spare_.back());
      spare_.pop_back();
    }
  }

private:
  using Lock = std::unique_lock<std::mutex>;
  struct Part {
    std::deque<Chunk> chunks;
    bool isFinished = false;
  };

  void drain(Lock &lock, Part &part) {
    for (; !part.chunks.empty(); part.chunks.pop_front()) {
      lock.unlock();
      consume_(part.chunks.front());
      lock.lock();
      spare_.push_back(std::move(part.chunks.front()));
      --waiting_;
      changed_.notify_all();
    }
  }

  /// The thread that ends the part with the turn also consumes the finished parts that follow it.
  void finish(size_t part) {
    Lock lock(mutex_);
    parts_[part].isFinished = true;
    if (part != turn_)
      return;
    while (!failure_ && parts_[turn_].isFinished) {
      drain(lock, parts_[turn_]);
      parts_.erase(turn_++);
    }
    changed_.notify_all();
  }

  void abandon(std::exception_ptr cause) {
    const Lock lock(mutex_);
    if (!failure_)
      failure_ = std::move(cause);
    changed_.notify_all();
  }

  size_t mostWaiting_;
  std::function<void(Chunk &)> consume_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<size_t, Part> parts_;
  std::vector<Chunk> spare_;
  size_t turn_ = 0;
  size_t waiting_ = 0;
  std::exception_ptr failure_;
};

} // namespace memreel::support
