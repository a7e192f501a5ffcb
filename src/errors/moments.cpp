#include "errors/moments.h"

#include "query/own_line.h"
#include "scan/walker.h"
#include "support/scheduler.h"

#include <algorithm>

namespace memreel::errors {
namespace {

using MomentsByTick = std::map<uint64_t, std::vector<Moment *>>;

void setStack(Moment &moment, const CallStack &callers) {
  moment.stack = {{}, callers.cut};
  for (const SourceLocation *frame = moment.location; frame; frame = frame->inlinedAt)
    moment.stack.frames.push_back(frame);
  moment.stack.frames.insert(moment.stack.frames.end(), callers.frames.begin(), callers.frames.end());
}

void completeInEpoch(scan::Walker &walker, const MomentsByTick &wanted) {
  for (const auto &[tick, moments] : wanted) {
    if (!walker.skipTo(tick))
      return;
    const CallStack callers = walker.calls().stackAt(nullptr);
    const SourceLocation *location = walker.advance() == scan::Event::Tick ? walker.takeTick().location : nullptr;
    for (Moment *moment : moments) {
      moment->location = moment->location ? moment->location : location;
      setStack(*moment, callers);
    }
  }
}

} // namespace

void completeMoments(const Trace &trace, std::span<Finding> findings, unsigned jobs) {
  std::map<size_t, MomentsByTick> byEpoch;
  const auto want = [&](Moment &moment) {
    if (!moment.stack.frames.empty()) {
      moment.location = moment.location ? moment.location : moment.stack.frames.front();
      return;
    }
    setStack(moment, {{}, moment.position.has_value()}); // which stays if no epoch holds the position
    const auto epochs = moment.position ? scan::fromEpochAt(trace, *moment.position) : scan::Walker::Epochs();
    if (!epochs.empty() && epochs.front()->epoch.firstTick <= moment.position->tick)
      byEpoch[trace.contents().indexOf(*epochs.front())][moment.position->tick].push_back(&moment);
  };
  for (Finding &finding : findings) {
    want(finding.at);
    for (Related &related : finding.related)
      want(related.moment);
  }

  const std::vector<std::pair<size_t, MomentsByTick>> work(byEpoch.begin(), byEpoch.end());
  scan::Replayer replayer(trace);
  replayer.markDoubtsLate();
  support::parallelFor(work.size(), jobs, [&](size_t item) {
    scan::Walker walker(replayer, work[item].first);
    completeInEpoch(walker, work[item].second);
  });
}

const SourceLocation *ownFrame(const Moment &moment) {
  const auto own = std::ranges::find_if(moment.stack.frames,
                                        [](const SourceLocation *frame) { return !query::isInSystemHeader(*frame); });
  return own == moment.stack.frames.end() ? nullptr : *own;
}

const SourceLocation *leadingFrame(const Moment &moment) {
  const SourceLocation *own = ownFrame(moment);
  return own ? own : moment.location;
}

const Stream *streamOf(const Trace &trace, const Moment &moment) {
  return moment.position ? &trace.contents().stream(moment.position->stream) : nullptr;
}

} // namespace memreel::errors
