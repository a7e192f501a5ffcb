// Passes blocks from the one thread that replays in order to the analyses, each of which goes at its own pace on
// whichever core is free. The replaying thread runs analyses too whenever it is ahead of them.
#pragma once

#include "analysis/block.h"
#include "support/scheduler.h"

#include <condition_variable>
#include <deque>
#include <mutex>

namespace memreel::analysis {

/// Its functions throw what an analysis has thrown.
class Pipeline final : public BlockOutlet {
public:
  Pipeline(const std::vector<Analysis *> &analyses, const Needs &needs, unsigned jobs);
  ~Pipeline() override;

  Block &nextBlock() override;
  void publish() override;
  /// Waits until every analysis has seen every block and has finished.
  void drain();

private:
  struct Consumer {
    Analysis *analysis;
    uint64_t next = 0; // the number of a block; the one after the last stands for Analysis::finish
    bool busy = false;
  };
  using Lock = std::unique_lock<std::mutex>;

  uint64_t available() const { return published_ + ended_; }
  uint64_t slowest() const;
  template <class Condition>
  void workUntil(Lock &lock, const Condition &isDone);
  void catchUp(Lock &lock, Consumer &consumer);

  std::deque<Block> ring_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Consumer> consumers_;
  uint64_t published_ = 0;
  bool ended_ = false;
  bool stopping_ = false;
  std::exception_ptr failure_;
  std::optional<support::Helpers> helpers_; // last, as its destructor waits for the threads that use the rest
};

} // namespace memreel::analysis
