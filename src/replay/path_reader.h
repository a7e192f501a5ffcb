// The way that one stream takes through the code: tick by tick at full speed, or interpreted, with its branches.
#pragma once

#include "replay/call_depth.h"
#include "replay/contents.h"

namespace memreel::replay {

/// Replays the epochs of a stream one after another. Throws Error if one does not replay.
class StreamBatches {
public:
  /// Starts with the epoch that holds the tick `from`, from which `watcher`, if any, is shown all.
  StreamBatches(const Trace::Contents &contents, uint32_t stream, uint64_t from = 0, Watcher *watcher = nullptr);

  /// Nothing at the end of the stream, and an empty batch at the end of each epoch.
  std::optional<std::span<const Record>> next();
  /// That of the batch's first record.
  uint64_t firstTick() const { return firstTick_; }
  const Machine &machine() const { return *machine_; }

private:
  const Trace::Contents &contents_;
  std::span<const EpochEntry *const> epochsLeft_;
  uint64_t from_;
  Watcher *watcher_;
  std::shared_ptr<Program> program_; // keeps the operations between epochs
  std::unique_ptr<Machine> machine_;
  bool epochEnded_ = true;
  uint64_t firstTick_ = 0;
};

/// Both readers end before ticks that may not have happened.
class TickReader {
public:
  TickReader(const Trace::Contents &contents, uint32_t stream) : batches_(contents, stream) {}

  /// Null at the end.
  const Site *next();
  /// That of the last site, or at the end the first that is missing.
  uint64_t tick() const { return tick_; }

private:
  StreamBatches batches_;
  std::span<const Record> left_;
  uint64_t tick_ = 0;
  uint64_t nextTick_ = 0;
  uint64_t uncertainFrom_ = kNever;
};

/// An operation that takes ticks or may jump.
struct PathStep {
  const Op *op = nullptr;
  uint64_t tick = 0;    // its own, or else the next
  uint64_t address = 0; // that is read or written
  uint64_t source = 0;  // of a Copy
  uint64_t extent = 0;  // the bytes accessed, or the index of the operation that a branch leads to
  uint32_t depth = 0;   // see CallDepth
};

class PathReader : private Watcher {
public:
  PathReader(const Trace::Contents &contents, uint32_t stream, uint64_t from = 0)
      : batches_(contents, stream, from, this) {}

  /// Null at the end, and valid until the next call.
  const PathStep *next() { return taken_ < steps_.size() || refill() ? &steps_[taken_++] : nullptr; }

private:
  bool refill();
  void before(const Op &op, const uint64_t *registers, uint64_t piece) override;

  StreamBatches batches_;
  CallDepth depth_;
  std::vector<PathStep> steps_;
  size_t taken_ = 0;
};

} // namespace memreel::replay
