// A position as other streams see it, and the frames that each has there. Replays only when it must.
#pragma once

#include "replay/stream_reader.h"

#include <list>

namespace memreel::names {

/// Where a function stands: at the call that it waits in, or else at the stream's last access.
inline const SourceLocation *positionOf(const replay::Frame &frame, const replay::StreamReader &reader) {
  const SourceLocation *call = reader.calls().waitingAt(frame);
  return call || !reader.lastAccess().site ? call : reader.lastAccess().site->location;
}

struct StackView {
  Position position; // the frames are those of the first access from here on
  uint64_t epochFirstTick = 0;
  uint64_t stamp = 0;
  std::vector<replay::Frame> frames;
  std::vector<const SourceLocation *> positions; // of each frame

  void takeFrames(const replay::StreamReader &reader);
};

/// Up to a tick or a stamp.
struct Limit {
  uint64_t tick = UINT64_MAX;
  uint64_t stamp = replay::kNever;

  /// Of the epochs that have begun by then, in order.
  std::span<const replay::EpochEntry *const> epochsOf(const Trace::Contents &contents, uint32_t stream) const;
};

/// Keeps the last few views. Any thread may use it.
class Stacks {
public:
  explicit Stacks(const Trace::Contents &contents) : contents_(contents) {}

  const Trace::Contents &contents() const { return contents_; }
  std::shared_ptr<const StackView> view(uint32_t stream, Limit limit);
  /// One that is at hand, from later in the same epoch, or null. Its frames that are old enough were there too.
  std::shared_ptr<const StackView> laterView(Position position);

private:
  struct Entry {
    Limit limit;
    std::shared_ptr<const StackView> view;
  };

  const Trace::Contents &contents_;
  std::mutex mutex_;
  std::list<Entry> recent_;
};

class Moment {
public:
  /// None is the end of the trace.
  Moment(Stacks &stacks, std::optional<Position> at);

  const std::optional<Position> &at() const { return at_; }
  /// Whether a heap event has happened by then.
  bool follows(Position event, uint64_t stamp) {
    if (!at_ || event.stream == at_->stream)
      return !at_ || event.tick <= at_->tick;
    return stamp <= earliest_ || (stamp <= latest_ && stamp <= exactStamp());
  }
  /// How far a stream has come.
  Limit limitOf(uint32_t stream);

private:
  uint64_t exactStamp();

  Stacks &stacks_;
  std::optional<Position> at_;
  uint64_t earliest_ = 0; // the stamp lies between these
  uint64_t latest_ = replay::kNever;
};

} // namespace memreel::names
