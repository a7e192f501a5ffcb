#include "debugger/session/session.h"

#include "debugger/searches/call_ends.h"

#include <algorithm>
#include <fmt/core.h>

namespace memreel::debugger {
namespace {

using Reason = Arrival::Reason;

uint32_t inliningDepth(const SourceLocation *location) {
  uint32_t depth = 0;
  for (; location->inlinedAt; location = location->inlinedAt)
    ++depth;
  return depth;
}

} // namespace

std::vector<ThreadPlace> threadsAt(Debuggee &debuggee, Moment running, scan::Instant now) {
  const Stream &own = debuggee.trace.contents().stream(running.stream);
  std::map<uint32_t, ThreadPlace> byThread{{own.thread, {&own, running}}};
  // A signal handler's stream comes after that of the thread which it interrupts.
  for (const Stream &stream : debuggee.trace.streams())
    if (stream.thread != own.thread && stream.process == own.process)
      if (const std::optional<Moment> moment = debuggee.execution.waitingAt(stream.id, now))
        byThread[stream.thread] = {&stream, *moment};
  std::vector<ThreadPlace> threads;
  threads.reserve(byThread.size());
  for (const auto &[number, thread] : byThread)
    threads.push_back(thread);
  return threads;
}

Moment finalMoment(Debuggee &debuggee) {
  const std::vector<Stream> &streams = debuggee.trace.streams();
  std::optional<Moment> last;
  for (const Stream &stream : streams)
    if (!last && (stream.ending == Ending::Fault || stream.signal != 0))
      last = debuggee.execution.endOf(stream.id);
  // The first thread normally ends the program. With --last, it may have no tick left.
  for (const Stream &stream : streams)
    if (!last && stream.pid == streams.front().pid && stream.thread == streams.front().thread)
      last = debuggee.execution.endOf(stream.id);
  for (const Stream &stream : streams)
    last = last ? last : debuggee.execution.endOf(stream.id);
  if (!last)
    throw Error("the trace holds no traced code; build the program with memreel-cc, and record it again");
  return *last;
}

Session::Session(Debuggee &debuggee) : debuggee_(debuggee), breakpoints_(debuggee), stepper_(debuggee) {
  debuggee.symbols.requireDebugInfo();
  goToStart();
}

void Session::view(std::shared_ptr<const Stack> stack, uint32_t hidden) {
  frames_ = stack->frames();
  frames_.erase(frames_.begin(), frames_.begin() + std::min<ptrdiff_t>(hidden, std::ssize(frames_) - 1));
  isCut_ = stack->isCut;
  here_.emplace(debuggee_, std::move(stack));
  selected_ = 0;
}

void Session::moveTo(Moment moment, uint32_t hidden) {
  std::shared_ptr<const Stack> stack = debuggee_.execution.stackAt(moment);
  now_ = stack->instant;
  time_ = {now_.stamp, moment};
  isBeforeStart_ = false;
  view(std::move(stack), hidden);
}

TraceTime Session::timeOf(Moment moment) { return {debuggee_.execution.stackAt(moment)->instant.stamp, moment}; }

void Session::selectFrame(size_t index) {
  if (index >= frames_.size())
    throw Error(fmt::format("there is no frame {}; the outermost is {}", index, frames_.size() - 1));
  selected_ = index;
}

std::shared_ptr<const Stack> Session::stackOf(const ThreadPlace &thread) {
  auto stack = std::make_shared<Stack>(*debuggee_.execution.stackAt(thread.moment));
  stack->instant = now_;
  return stack;
}

Context Session::contextOf(const ThreadPlace &thread) { return {debuggee_, stackOf(thread)}; }

ThreadPlace Session::threadNumbered(uint32_t thread) {
  for (const ThreadPlace &place : threads())
    if (place.stream->thread == thread)
      return place;
  throw Error(fmt::format("thread {} is not alive at this moment; `info threads` lists those that are", thread));
}

void Session::selectThread(uint32_t thread) {
  if (thread != here_.value().stream().thread)
    view(stackOf(threadNumbered(thread)), 0);
}

std::optional<uint32_t> Session::shownFrame(const Stop &stop) const {
  const SourceLocation *level = stop.location;
  for (uint32_t frame = 0; level && frame < stop.newLines; ++frame, level = level->inlinedAt)
    if (stepsIntoLibraries || !isLibraryCode(*level))
      return frame;
  return std::nullopt;
}

/// As `shownFrame`, but only among the callers of `frame`, and perhaps that frame itself.
std::optional<uint32_t> Session::frameOutside(const Stop &stop, const Frame &frame, bool includesFrame) const {
  const SourceLocation *level = stop.location;
  for (uint32_t index = 0; level && index < stop.newLines; ++index, level = level->inlinedAt) {
    bool isOutside = stop.depth < frame.depth || stop.function != frame.function;
    for (const SourceLocation *own = includesFrame ? frame.location : frame.location->inlinedAt; own;
         own = own->inlinedAt)
      isOutside |= own->inlinedAt == level->inlinedAt;
    if (isOutside && (stepsIntoLibraries || !isLibraryCode(*level)))
      return index;
  }
  return std::nullopt;
}

Arrival Session::goToStart() {
  const auto isShown = [this](const Stop &stop) { return shownFrame(stop).has_value(); };
  for (const Epoch &epoch : debuggee_.trace.epochs()) {
    if (const std::optional<Stop> stop =
            stepper_.find({epoch.stream, 0, 0}, Direction::Forward, kAnyDepth, isShown, true)) {
      moveTo(stop->moment, shownFrame(*stop).value());
      isBeforeStart_ = true;
      return {Reason::Start};
    }
  }
  throw Error("no line of the program's own code ran in this trace; build it with memreel-cc -g, and record it again");
}

Arrival Session::goToEnd() {
  moveTo(finalMoment(debuggee_), 0);
  return {here_.value().stream().signal != 0 ? Reason::Crash : Reason::End};
}

Arrival Session::goTo(Position position) {
  moveTo(momentAt(position), 0);
  return {};
}

Arrival Session::arriveAtHit(const Hit &hit) {
  moveTo(hit.time.moment, hit.frame);
  const Breakpoint &breakpoint = breakpoints_.all().at(hit.breakpoint);
  const Arrival arrival{Reason::Breakpoint, hit, breakpoint.watch};
  if (breakpoint.isTemporary && !hit.isUndecided)
    breakpoints_.remove(hit.breakpoint);
  return arrival;
}

Arrival Session::arriveAt(Moment moment, uint32_t hidden, Arrival arrival, bool checksBreakpoints) {
  const TraceTime from = here_.value().moment() == time_.moment ? time_ : timeOf(here_->moment());
  restOfStep_ = [=, this] { return arriveAt(moment, hidden, arrival, true); };
  if (checksBreakpoints && !breakpoints_.all().empty()) {
    // Those of other threads do not end a step.
    const TraceTime limit = timeOf(moment);
    for (std::optional<Hit> hit = breakpoints_.nearestHit(from, limit); hit;
         hit = breakpoints_.nearestHit(hit->time, limit))
      if (hit->time.moment.stream == moment.stream)
        return arriveAtHit(*hit);
  }
  moveTo(moment, hidden);
  return arrival;
}

Arrival Session::resumeStep() { return std::exchange(restOfStep_, {})(); }

Arrival Session::arriveAtLimit(Direction direction) {
  const Stream &stream = here_.value().stream();
  if (direction == Direction::Forward)
    return arriveAt(debuggee_.execution.endOf(stream.id).value_or(here_->moment()), 0,
                    {stream.signal != 0 ? Reason::Crash : Reason::EndOfThread}, true);
  const auto isShown = [this](const Stop &stop) { return shownFrame(stop).has_value(); };
  const std::optional<Stop> first = stepper_.find({stream.id, 0, 0}, Direction::Forward, kAnyDepth, isShown, true);
  if (!first || first->moment >= here_->moment())
    return {Reason::StartOfThread};
  return arriveAt(first->moment, shownFrame(*first).value(), {Reason::StartOfThread}, true);
}

Arrival Session::step(StepKind kind, Direction direction) {
  const Frame frame = frames_[selected_];
  const auto frameOf = [&](const Stop &stop) {
    return kind == StepKind::Into ? shownFrame(stop) : frameOutside(stop, frame, true);
  };
  const std::optional<Stop> stop =
      stepper_.find(here_.value().moment(), direction, kind == StepKind::Into ? kAnyDepth : frame.depth,
                    [&](const Stop &each) { return frameOf(each).has_value(); });
  if (stop && !debuggee_.execution.expects(stop->moment))
    debuggee_.execution.expect(
        stepper_.around(*stop, [this](const Stop &each) { return shownFrame(each).has_value(); }));
  return stop ? arriveAt(stop->moment, frameOf(*stop).value(), {}, kind == StepKind::Over) : arriveAtLimit(direction);
}

Arrival Session::finishInlined(Direction direction) {
  const Frame frame = frames_[selected_];
  const auto frameOf = [&](const Stop &stop) { return frameOutside(stop, frame, false); };
  const std::optional<Stop> stop = stepper_.find(here_.value().moment(), direction, frame.depth,
                                                 [&](const Stop &each) { return frameOf(each).has_value(); });
  return stop ? arriveAt(stop->moment, frameOf(*stop).value(), {}, true) : arriveAtLimit(direction);
}

Arrival Session::finish(Direction direction) {
  if (selected_ + 1 == frames_.size())
    throw Error("this is the outermost frame, so there is no caller to go to");
  const Frame frame = frames_[selected_];
  if (frame.location->inlinedAt)
    return finishInlined(direction);
  const Moment from = here_.value().moment();
  if (direction == Direction::Backward) {
    std::optional<scan::Instant> entered;
    for (const Effort effort : {Effort::ThisEpoch, Effort::AllEpochs})
      entered = entered ? entered : debuggee_.execution.stackAt(from, effort)->calls[frame.depth].entered;
    if (!entered)
      return arriveAtLimit(direction);
    // Untraced code, such as qsort, may have made other calls since the caller's.
    Moment call{from.stream, entered->tick - 1};
    for (auto stack = debuggee_.execution.stackAt(call); stack->calls.size() > frame.depth;
         stack = debuggee_.execution.stackAt(call)) {
      if (!stack->calls[frame.depth].entered)
        return finishInlined(direction);
      call.tick = stack->calls[frame.depth].entered->tick - 1;
    }
    return arriveAt(call, 0, {}, true);
  }
  const std::optional<CallEnd> end = findCallEnd(debuggee_, from, frame.depth);
  if (!end)
    return arriveAtLimit(direction);
  if (!end->hasReturned)
    return arriveAt(end->moment, 0, {}, true);
  const Activation &returning = debuggee_.execution.stackAt(end->moment)->calls.back();
  return arriveAt(end->moment, returning.location ? inliningDepth(returning.location) + 1 : 1,
                  {.returned = resultOf(*frame.function, end->result)}, true);
}

Arrival Session::resume(Direction direction) {
  const bool isForward = direction == Direction::Forward;
  const TraceTime from = isBeforeStart_ && isForward ? TraceTime() : time_;
  const std::optional<Hit> hit = breakpoints_.nearestHit(from, isForward ? kEndOfTime : TraceTime());
  return hit ? arriveAtHit(*hit) : isForward ? goToEnd() : goToStart();
}

} // namespace memreel::debugger
