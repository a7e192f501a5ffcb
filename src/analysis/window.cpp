#include "analysis/window.h"

#include "query/selection.h"

#include <algorithm>

namespace memreel::analysis {
namespace {

using Marks = std::span<const Mark>;

/// From the first with the name.
Marks from(Marks marks, const std::string &name) { return {std::ranges::find(marks, name, &Mark::name), marks.end()}; }

bool isAfter(Position position, const std::optional<Position> &other) {
  return other && position.stream == other->stream && position.tick > other->tick;
}

} // namespace

Window::Window(const Trace &trace, const RunOptions &options, bool withHistory)
    : reachedFrom_(!options.filters.from), warmUpLeft_(options.warmUp.value_or(0)) {
  range_.from = options.filters.from;
  range_.to = options.filters.to;
  const query::Selection selection(trace, range_);

  Marks later = trace.marks();
  if (range_.from)
    from_ = Position::parse(*range_.from);
  if (range_.from && !from_) {
    later = from(later, *range_.from);
    from_ = later.front().position;
    later = later.subspan(1);
  }
  bool endsAtMark = range_.to && !(to_ = Position::parse(*range_.to));
  if (endsAtMark) {
    later = from(later, *range_.to);
    to_ = (later.empty() ? from(trace.marks(), *range_.to) : later).front().position;
  }

  if (from_ && withHistory && !options.warmUp) {
    query::Selection::Reader reader = selection.whole();
    if (const Access *first = reader.next()) {
      firstAccess_ = first->position;
      seeks_ = false;
      // Without `from`, the name could mean an earlier mark. A mark stands just before its tick.
      if (endsAtMark)
        range_.to = Position{to_->stream, std::max<uint64_t>(to_->tick, 1) - 1}.toString();
      range_.from.reset();
    }
  }

  std::map<uint32_t, const Epoch *> previous;
  for (const Epoch &epoch : trace.epochs()) {
    const Epoch *&before = previous[epoch.stream];
    if (before && before->endTick != epoch.firstTick)
      gapEnds_[epoch.stream].push_back(epoch.firstTick);
    before = &epoch;
  }
  for (auto &[stream, ticks] : gapEnds_)
    std::ranges::reverse(ticks);
}

Window::Stretch Window::enter(Position position) {
  Stretch stretch{false, UINT64_MAX, UINT64_MAX};
  if (auto found = gapEnds_.find(position.stream); found != gapEnds_.end()) {
    std::vector<uint64_t> &ticks = found->second;
    for (; !ticks.empty() && ticks.back() <= position.tick; ticks.pop_back())
      stretch.followsGap = true;
    if (!ticks.empty())
      stretch.endTick = ticks.back();
  }
  const bool isInFirstStream = firstAccess_ && firstAccess_->stream == position.stream;
  if (seeks_ || (isInFirstStream && position.tick >= firstAccess_->tick))
    reachedFrom_ = true;
  else if (isInFirstStream)
    stretch.endTick = std::min(stretch.endTick, firstAccess_->tick);
  if (warmUpLeft_ != 0)
    stretch.accesses = warmUpLeft_;
  return stretch;
}

void Window::leave(uint64_t accesses) { warmUpLeft_ -= std::min(warmUpLeft_, accesses); }

bool Window::pass(const HeapEvent &event) {
  reachedFrom_ |= isAfter(event.position, from_);
  passedTo_ |= isAfter(event.position, to_);
  return !passedTo_;
}

} // namespace memreel::analysis
