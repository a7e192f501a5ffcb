// What the searches of a whole trace share. They replay epoch after epoch, and give their results in the trace's order.
#pragma once

#include "debugger/expressions/expression.h"
#include "scan/filter.h"
#include "scan/timeline.h"

namespace memreel::debugger {

/// A moment's place in the order of all streams.
struct TraceTime {
  uint64_t stamp = 0;
  Moment moment{0, 0, 0};

  auto operator<=>(const TraceTime &) const = default;
};
inline constexpr TraceTime kEndOfTime{UINT64_MAX};
inline TraceTime startOf(const replay::EpochEntry &epoch) {
  return {epoch.stamp, {epoch.epoch.stream, epoch.epoch.firstTick, 0}};
}

/// Where and when a search has found something.
struct Sighting {
  TraceTime time;
  const Stream *stream = nullptr;
  const SourceLocation *location = nullptr;
  std::vector<const SourceLocation *> stack{}; // innermost first, if it was asked for
};

struct SearchScope {
  /// Those on threads, processes and positions count, and those on code if the search has no place of its own.
  scan::FilterOptions filters{};
  bool wantsStacks = false;
};

/// How a condition has turned out.
enum class Verdict : uint8_t { False, True, Unknown };

/// The base of a search, which is its own visitor.
class TraceSearch : protected Visitor {
protected:
  TraceSearch(Debuggee &debuggee, const SearchScope &scope);

  /// Replays the epochs in question, until `isDone`. Calls `flush` after each.
  void run(const FunctionSet *functions, std::optional<uint32_t> depth = std::nullopt);
  /// Gives the results that come before `settledUntil`.
  virtual void flush() = 0;

  bool isInRange(const Follower &follower) const { return range_.contains(follower.instant()); }
  bool allowsCode(const SourceLocation &location) const { return filter_.matchesSite({.location = &location}); }
  /// In the frame with that index, from the innermost.
  Context contextAt(const Follower &follower, Moment moment, uint32_t frame) const;
  Sighting sightingAt(const Follower &follower, Moment moment, const SourceLocation *location) const;

  Debuggee &debuggee_;
  TraceTime settledUntil_; // no later epoch has anything before this
  bool isDone_ = false;

private:
  const SearchScope &scope_;
  scan::Filter filter_;
  scan::Range range_;
  std::shared_ptr<ShadowMemory> shadow_;
};

/// In the frame with that index, from the innermost of the running call.
Context contextOfFollower(Debuggee &debuggee, const Follower &follower, Moment moment,
                          std::shared_ptr<ShadowMemory> shadow, uint32_t frame);
Verdict judge(const Expression &condition, const Context &context);

} // namespace memreel::debugger
