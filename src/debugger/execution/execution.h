// The calls of a stream, with their variables, at any moment.
//
//   Execution execution(symbols);
//   const Stack stack = execution.stackAt({stream, tick});
//   for (const Frame &frame : stack.frames())
//     print(*frame.location);
#pragma once

#include "debugger/execution/follower.h"

namespace memreel::debugger {

/// A function as the source has it: an inlined one is a frame too.
struct Frame {
  uint32_t depth = 0; // of its call in Stack::calls
  const FunctionInfo *function = nullptr;
  const SourceLocation *location = nullptr;
  std::optional<uint32_t> scope; // the innermost, unless the function has no debug information
};

/// The frames of one call, innermost first.
void appendFrames(std::vector<Frame> &frames, const Activation &call, uint32_t depth);

/// How far to go for the values of variables. Each finds all that the one before does.
enum class Effort : uint8_t {
  ThisEpoch,
  AllEpochs,
  EveryTick,
};

struct Stack {
  Moment moment;
  scan::Instant instant;         // the accesses before this have happened
  std::vector<Activation> calls; // outermost first
  bool isCut = false;            // there are outer calls that the trace does not know

  /// Innermost first.
  std::vector<Frame> frames() const;
};

class Execution;

/// Follows streams epoch by epoch, and keeps the calls that are open between epochs, so that variables stay known.
class Walk {
public:
  /// Every call of `functions`, which may be null, is followed whole. So is every call at `depth` or further out.
  Walk(const Execution &execution, const FunctionSet *functions, Effort effort,
       std::optional<uint32_t> depth = std::nullopt)
      : execution_(execution), functions_(functions), depth_(depth), effort_(effort) {}

  /// `interest` is taken as it is. Unless the effort is Effort::ThisEpoch, the stream's earlier epochs are replayed
  /// first, once. Returns why the epoch ended early, or an empty string.
  std::string visit(const replay::EpochEntry &epoch, const Interest &interest, Visitor &visitor,
                    ShadowMemory *shadow = nullptr);
  /// The whole epoch, for the calls of `functions`.
  std::string visitAll(const replay::EpochEntry &epoch, Visitor &visitor, ShadowMemory *shadow = nullptr);
  /// A search has no use for the variables of calls other than those that it follows whole.
  OpenCalls openCalls() const {
    return functions_ || depth_ ? OpenCalls::Starts : effort_ == Effort::EveryTick ? OpenCalls::Whole : OpenCalls::Ends;
  }

private:
  std::vector<Activation> callsBefore(const replay::EpochEntry &epoch);
  /// Whether the calls that are open at the end of the epoch are yet to be found for the next.
  bool carriesFrom(const replay::EpochEntry &epoch) const;
  std::vector<TickRange> planAll(const replay::EpochEntry &epoch) const;

  const Execution &execution_;
  const FunctionSet *functions_;
  std::optional<uint32_t> depth_;
  Effort effort_;
  std::map<const replay::EpochEntry *, std::vector<Activation>> callsAfter_;
  const replay::EpochEntry *plannedAhead_ = nullptr;
  std::vector<TickRange> planAhead_;
};

/// Belongs to one thread at a time.
class Execution {
public:
  Execution(DebugSymbols &symbols, unsigned jobs);
  Execution(const Execution &) = delete;

  DebugSymbols &symbols() const { return symbols_; }
  unsigned jobs() const { return jobs_; }
  /// Called now and then during long work, which it may end by throwing.
  std::function<void()> poll = [] {};

  /// Throws Error if the trace does not have the moment.
  std::shared_ptr<const Stack> stackAt(Moment moment, Effort effort = Effort::ThisEpoch);
  /// These lie close together, in order, and are likely to be asked for. The replay for any of them serves them all.
  void expect(std::vector<Moment> moments) { expected_ = std::move(moments); }
  bool expects(Moment moment) const { return std::ranges::binary_search(expected_, moment); }
  /// The operation that failed, or else the last. Nothing if the stream has no tick.
  std::optional<Moment> endOf(uint32_t stream);
  /// Where a stream waits while another runs at `now`. Nothing if it has not begun, or has ended.
  std::optional<Moment> waitingAt(uint32_t stream, scan::Instant now);

private:
  std::shared_ptr<const Stack> find(const replay::EpochEntry &epoch, Moment moment, Effort effort);

  DebugSymbols &symbols_;
  unsigned jobs_;
  std::vector<Walk> walks_; // by Effort
  std::vector<Moment> expected_;
  std::map<std::pair<Moment, Effort>, std::shared_ptr<const Stack>> recent_;
  std::map<uint32_t, std::optional<Moment>> ends_;
};

} // namespace memreel::debugger
