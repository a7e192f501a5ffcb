// Puts out, in order, the parts of a text that several threads are making at once. Its memory is bounded.
#pragma once

#include "output/block.h"

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

namespace memreel::output {

class OrderedOutput {
public:
  static constexpr size_t kBlockBytes = 192U << 10;

  /// Calls `produce` on a thread of its own, and `write` on this one. Passes on what either throws.
  /// `produce` must start its parts in order, from zero, and finish each.
  static void run(const std::function<void(OrderedOutput &)> &produce,
                  const std::function<void(std::string_view)> &write);

  /// Takes what the block holds, and leaves it empty. Waits if too much is ahead of its turn.
  void add(size_t part, Block &block);
  void finish(size_t part);
  /// For a producer that cannot finish its part: releases those that wait behind it.
  void abandon(std::exception_ptr cause);

private:
  struct Part {
    std::deque<Block> blocks;
    bool finished = false;
  };

  void drain(const std::function<void(std::string_view)> &write);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<size_t, Part> parts_;
  std::vector<Block> spare_;
  size_t turn_ = 0;
  size_t waitingBytes_ = 0;
  bool produced_ = false;
  std::exception_ptr failure_;
};

} // namespace memreel::output
