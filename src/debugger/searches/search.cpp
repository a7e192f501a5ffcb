#include "debugger/searches/search.h"

namespace memreel::debugger {

TraceSearch::TraceSearch(Debuggee &debuggee, const SearchScope &scope)
    : debuggee_(debuggee), scope_(scope), filter_(scope.filters),
      range_(debuggee.names.timeline().resolveRange(scope.filters.from, scope.filters.to)),
      shadow_(std::make_shared<ShadowMemory>(debuggee.symbols)) {}

void TraceSearch::run(const FunctionSet *functions, std::optional<uint32_t> depth) {
  const Trace::Contents &contents = debuggee_.trace.contents();
  std::vector<const replay::EpochEntry *> epochs;
  for (const replay::EpochEntry &epoch : contents.index().epochs) {
    const Stream &stream = contents.stream(epoch.epoch.stream);
    if (filter_.matchesThread(stream.pid, stream.thread) &&
        scan::Instant{epoch.stamp, stream.id, epoch.epoch.firstTick} < range_.before)
      epochs.push_back(&epoch);
  }
  Walk walk(debuggee_.execution, functions, Effort::AllEpochs, depth);
  for (size_t next = 0; next < epochs.size() && !isDone_; ++next) {
    settledUntil_ = next + 1 < epochs.size() ? startOf(*epochs[next + 1]) : kEndOfTime;
    debuggee_.doubt(walk.visitAll(*epochs[next], *this, shadow_.get()));
    flush();
  }
}

Context TraceSearch::contextAt(const Follower &follower, Moment moment, uint32_t frame) const {
  return contextOfFollower(debuggee_, follower, moment, shadow_, frame);
}

Sighting TraceSearch::sightingAt(const Follower &follower, Moment moment, const SourceLocation *location) const {
  Sighting sighting{{follower.instant().stamp, moment}, &debuggee_.trace.contents().stream(moment.stream), location};
  if (scope_.wantsStacks) {
    sighting.stack = follower.locations();
    sighting.stack.erase(sighting.stack.begin(), std::ranges::find(sighting.stack, location));
  }
  return sighting;
}

Context contextOfFollower(Debuggee &debuggee, const Follower &follower, Moment moment,
                          std::shared_ptr<ShadowMemory> shadow, uint32_t frame) {
  std::vector<Frame> frames;
  appendFrames(frames, follower.calls().back(), follower.calls().size() - 1);
  return {debuggee, follower, moment, std::move(shadow), frames.at(frame)};
}

Verdict judge(const Expression &condition, const Context &context) {
  const Number truth = truthOf(context, condition.evaluate(context));
  return truth.knowledge != Knowledge::Known ? Verdict::Unknown : truth.integer ? Verdict::True : Verdict::False;
}

} // namespace memreel::debugger
