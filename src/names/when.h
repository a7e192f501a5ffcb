// The moment that a one-off question is about, and the frames that each stream has then. Replays only when it must.
#pragma once

#include "scan/timeline.h"
#include "scan/walker.h"

#include <list>

namespace memreel::names {

class When {
public:
  /// No position is the end of the trace.
  When(const scan::Timeline &timeline, std::optional<Position> at) : timeline_(timeline), at_(at) {}

  const std::optional<Position> &at() const { return at_; }
  /// Just before the position. With several streams, it takes a replay to find.
  scan::Instant instant() const { return at_ ? timeline_.before(*at_) : scan::kEnd; }
  /// The same, for comparing with the instants of one stream. For the position's own, that needs no stamp.
  scan::Instant limitOf(uint32_t stream) const {
    return at_ && at_->stream == stream ? scan::Instant{0, stream, at_->tick} : instant();
  }

private:
  const scan::Timeline &timeline_;
  std::optional<Position> at_;
};

/// Those of a stream that have begun by the limit, in order.
scan::Walker::Epochs epochsBegunBy(const Trace &trace, uint32_t stream, scan::Instant limit);
/// Whether a walker that has gone as far as the limit allows has frames whose variables are live there.
bool hasLiveFrames(const scan::Walker &walker, scan::Instant limit);

struct StackView {
  Position position; // the frames are those of the first access from here on
  uint64_t epochFirstTick = 0;
  std::vector<replay::Frame> frames;
  std::vector<const SourceLocation *> locations; // where each frame's function stands
};

/// Keeps the last few views. Any thread may use it.
class StackViews {
public:
  explicit StackViews(const Trace &trace) : replayer_(trace) { replayer_.markDoubtsLate(); }

  /// If the epoch fails before the limit, the frames are those at the failure, after which nothing is known.
  std::shared_ptr<const StackView> view(uint32_t stream, scan::Instant limit);
  /// One that is at hand, from later in the same epoch, or null. Its frames that are old enough were there too.
  std::shared_ptr<const StackView> laterView(Position position);

private:
  struct Entry {
    scan::Instant limit;
    std::shared_ptr<const StackView> view;
  };

  scan::Replayer replayer_;
  std::mutex mutex_;
  std::list<Entry> recent_;
};

} // namespace memreel::names
