// Finds the lines that a stream comes to, on either side of a moment.
//
// A stream's stops are a fixed sequence, whichever way it is read. That is why a step back undoes a step.
#pragma once

#include "debugger/session/breakpoints.h"

namespace memreel::debugger {

class LineStepper {
public:
  explicit LineStepper(Debuggee &debuggee)
      : debuggee_(debuggee), walk_(debuggee.execution, nullptr, Effort::ThisEpoch) {}

  /// The nearest stop that `accepts` takes, which must take none that lies deeper than `depth`.
  std::optional<Stop> find(Moment from, Direction direction, uint32_t depth,
                           const std::function<bool(const Stop &)> &accepts, bool includesFrom = false);
  /// Where the next few steps from a stop are likely to end, in either direction, and the stop itself. In order.
  std::vector<Moment> around(const Stop &stop, const std::function<bool(const Stop &)> &isShown);

private:
  /// With ticks in [first, end), in order. It ends after the first that `isLast`, if given, takes.
  std::vector<Stop> stopsIn(const replay::EpochEntry &epoch, uint64_t first, uint64_t end, uint32_t depth,
                            const std::function<bool(const Stop &)> &isLast = {});
  const std::vector<Stop> &blockAt(const replay::EpochEntry &epoch, uint64_t first);

  Debuggee &debuggee_;
  Walk walk_;
  std::map<std::pair<const replay::EpochEntry *, uint64_t>, std::vector<Stop>> blocks_;
};

} // namespace memreel::debugger
