// Applies one process's allocations and releases to its objects and its shadow memory.
#pragma once

#include "checker/thread_checker.h"

namespace memreel::checker {

class HeapFollower {
public:
  HeapFollower(CheckedProcess &process, Reporter &reporter) : process_(process), reporter_(reporter) {}

  /// As HeapCursor::Visitor. `thread` is null if the stream has no epoch so far.
  void apply(const scan::HeapChange &change, const scan::Block *block, ThreadChecker *thread);

private:
  /// Between the two halves of a `realloc`.
  struct Resize {
    uint32_t stream;
    Tag tag;
  };

  void allocate(const scan::HeapChange &change, const scan::Block &block, ThreadChecker *thread);
  TrackedObject &resize(TrackedObject old, const scan::Block &block, Tag origin, Position when);
  void release(const scan::HeapChange &change, const scan::Block *block, ThreadChecker *thread);
  void markFreed(const TrackedObject &object, const ShadowMemory::PointerVisitor *lost);

  CheckedProcess &process_;
  Reporter &reporter_;
  std::vector<Resize> resizes_;
};

} // namespace memreel::checker
