// Runs the merges of a divided run in the order of their parts, with a bound on the memory that waits.
//
// It has no thread of its own. A worker that has got too far ahead runs the merges of the earliest part instead, so
// where merging is much of the work, as for a program that mostly misses the cache, the workers form a pipeline.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <vector>

namespace memreel::analysis {

/// Parts must be started in rising order. Each function passes on what a merge throws.
class MergeQueue {
public:
  MergeQueue(size_t parts, size_t maxBytes) : partCount_(parts), maxBytes_(maxBytes) {}

  /// Thrown in the other workers once one has abandoned the run.
  struct Abandoned : std::exception {};

  void add(size_t part, std::function<void()> merge, size_t bytes);
  void endPart(size_t part);
  /// For a worker with no part left to start: runs merges until every part is merged.
  void helpToTheEnd();
  /// For a worker that has failed, so that none waits for its part.
  void abandon();

private:
  struct Entry {
    std::function<void()> merge;
    size_t bytes;
  };
  struct Part {
    std::deque<Entry> entries;
    size_t bytes = 0;
    bool hasEnded = false;
  };
  using Lock = std::unique_lock<std::mutex>;

  Part &partAt(size_t part);
  bool isTooFarAhead(size_t part);
  /// Returns false if no merge is due, or another thread is running one.
  bool runNext(Lock &lock);
  void runNextOrWait(Lock &lock);

  const size_t partCount_;
  const size_t maxBytes_;
  std::mutex mutex_;
  std::condition_variable changed_;
  size_t first_ = 0;       // the earliest part that is not wholly merged
  std::deque<Part> parts_; // from that one on
  size_t bytes_ = 0;
  unsigned waiting_ = 0;
  bool isMerging_ = false;
  bool isAbandoned_ = false;
};

} // namespace memreel::analysis
