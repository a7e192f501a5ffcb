// The way that one stream takes through the code, with its branches. Compiled code does not report those, so this
// interprets.
#pragma once

#include "replay/call_depth.h"
#include "replay/contents.h"

namespace memreel::replay {

/// An operation that takes ticks or may jump.
struct PathStep {
  const Op *op = nullptr;
  uint64_t tick = 0;           // its own, or else the next
  uint64_t address = 0;        // that is read or written
  uint64_t source = 0;         // of a Copy
  uint64_t extent = 0;         // the bytes accessed, or the index of the operation that a branch leads to
  uint64_t untracedResult = 0; // if the step before was a call that ran no traced code, the first word that it returned
  uint32_t depth = 0;          // see CallDepth
};

/// It ends before ticks that may not have happened, and at an epoch that does not replay.
class PathReader : private Watcher {
public:
  /// Starts with the operations that lead up to the tick `from`.
  PathReader(const Trace::Contents &contents, uint32_t stream, uint64_t from);

  /// Null at the end, and valid until the next call.
  const PathStep *next() { return taken_ < steps_.size() || refill() ? &steps_[taken_++] : nullptr; }
  /// Why it ended early, or null.
  const EpochFailure *failure() const { return failure_; }

private:
  bool refill();
  void before(const Op &op, const uint64_t *registers, uint64_t piece) override;
  void after(const Op &op, const uint64_t *registers) override;

  const Trace::Contents &contents_;
  std::span<const EpochEntry *const> epochsLeft_;
  uint64_t from_;
  std::unique_ptr<Machine> machine_; // null between epochs
  const EpochFailure *failure_ = nullptr;
  CallDepth depth_;
  std::vector<PathStep> steps_;
  size_t taken_ = 0;
  const Op *lastOp_ = nullptr;
  uint64_t untracedResult_ = 0;
};

} // namespace memreel::replay
