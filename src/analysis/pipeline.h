// Passes blocks of accesses from the thread that replays to the analyses, each of which goes at its own pace.
#pragma once

#include "analysis/analysis.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <variant>

namespace memreel::analysis {

struct Gap {};

struct Block {
  static constexpr size_t kTouches = 16 << 10;
  static constexpr size_t kSteps = 4 << 10;
  static constexpr size_t kWideBytes = 256 << 10; // and room for one more value

  explicit Block(const Needs &needs);
  void showTo(Analysis &analysis) const;

  std::vector<Touch> touches;
  std::vector<Placement> placements;
  std::vector<uint64_t> values;
  std::vector<uint64_t> ticks;
  std::vector<uint8_t> wideValues;
  std::vector<std::variant<Batch, HeapChange, Gap>> steps;
};

/// The replaying thread runs analyses too whenever it is ahead of them, so no core idles while there is work.
class Pipeline {
public:
  Pipeline(const std::vector<Analysis *> &analyses, const Needs &needs, unsigned jobs);
  ~Pipeline();

  /// An analysis failed. It is no Error, which the replay would take for the failure of an epoch.
  struct Stopped : std::exception {};

  /// One with no steps, to fill and then publish. Throws Stopped.
  Block &freeBlock();
  void publish();
  /// Waits until every analysis has seen every block and has finished. Throws what one of them threw.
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
  void announceChange();
  void awaitChange(Lock &lock);
  void stop();

  std::vector<Block> ring_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<uint64_t> changes_ = 0;
  std::vector<Consumer> consumers_;
  uint64_t published_ = 0;
  bool ended_ = false;
  bool stopping_ = false;
  std::exception_ptr failure_;
  std::vector<std::jthread> workers_;
};

} // namespace memreel::analysis
