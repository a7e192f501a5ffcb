// Where in a replay counting starts and ends, and where the trace lacks accesses.
#pragma once

#include "analysis/run.h"

#include <map>

namespace memreel::analysis {

class Window {
public:
  /// Throws Error if `--from` or `--to` names nothing in the trace.
  Window(const Trace &trace, const RunOptions &options, bool withHistory);

  /// Only `from` and `to`, for the selection that is to be replayed.
  const query::FilterOptions &range() const { return range_; }
  bool isOpen() const { return reachedFrom_ && warmUpLeft_ == 0; }

  struct Stretch {
    bool followsGap;
    uint64_t endTick;  // ask again before this tick of the stream,
    uint64_t accesses; // or after this many
  };
  /// A run of accesses starts here.
  Stretch enter(Position position);
  /// It had this many.
  void leave(uint64_t accesses);
  /// Returns false for an event after `--to`.
  bool pass(const HeapEvent &event);

private:
  query::FilterOptions range_;
  std::optional<Position> from_;
  std::optional<Position> to_;
  std::optional<Position> firstAccess_; // from `from_` on, if the replay starts earlier
  bool seeks_ = true;
  bool reachedFrom_;
  bool passedTo_ = false;
  uint64_t warmUpLeft_;
  std::map<uint32_t, std::vector<uint64_t>> gapEnds_; // for each stream, the last first
};

} // namespace memreel::analysis
