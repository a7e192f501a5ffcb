// The calls and frames of a stream at a given moment. Each answer replays part of an epoch.
#pragma once

#include "scan/walker.h"

namespace memreel::scan {

struct Calls {
  CallStack stack;
  std::vector<replay::Frame> frames; // outermost first
  uint64_t frame = 0;                // the address of the innermost of those
  /// The epoch failed before the tick, so nothing is known.
  const replay::EpochFailure *failure = nullptr;
};

/// The calls that wait when a tick of any kind begins, under `innermost`.
Calls callsBefore(const Trace &trace, Position position, const SourceLocation *innermost);

/// The calls that led to the accesses at these positions, with one replay for each epoch. A position that is no access
/// of the trace gets an empty stack that is cut.
std::vector<CallStack> stacksAt(const Trace &trace, const std::vector<Position> &positions, unsigned jobs = 0);

/// Follows streams that a reader does not, as far as it is asked to. Belongs to one thread at a time.
class StackFollower {
public:
  explicit StackFollower(const Trace &trace) : replayer_(Replayer::ofStamps(trace)) {}

  /// The stream as it waits while another runs at `now`, or null if it has not begun. Valid until the next call.
  const Walker *waitingAt(uint32_t stream, Instant now);

private:
  struct Followed {
    uint32_t stream = 0;
    Instant asked;
    std::unique_ptr<Walker> walker;
  };

  Replayer replayer_;
  std::vector<Followed> followed_; // the most recently used last
};

} // namespace memreel::scan
