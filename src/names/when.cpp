#include "names/when.h"

#include <algorithm>

namespace memreel::names {
namespace {

using scan::Event;
using scan::Instant;

constexpr size_t kKeptViews = 16;

/// Stops at the first access from the limit on if that is in the walker's stream, and else where another takes over.
void walkTo(scan::Walker &walker, Instant limit) {
  const bool isOwn = limit.stream == walker.stream().id;
  walker.pauseAt(isOwn ? limit.tick : replay::kNever);
  bool isThere = false;
  for (Event event; (event = walker.advance()) != Event::End && (isOwn || walker.instant() < limit);) {
    isThere |= event == Event::Pause;
    if (event != Event::Tick)
      continue;
    if (isThere && walker.takeTick().kind <= SiteKind::Write)
      return;
    const scan::Record *last = nullptr;
    walker.takeTicks(isThere ? 0 : SIZE_MAX, [&](const scan::Record &record) { last = &record; });
    if (last)
      walker.describe(*last);
  }
}

} // namespace

scan::Walker::Epochs epochsBegunBy(const Trace &trace, uint32_t stream, Instant limit) {
  const auto epochs = trace.contents().epochsOf(stream);
  const auto hasBegun = [&](const replay::EpochEntry *entry) { return !(limit < scan::startOf(*entry)); };
  return {epochs.begin(), std::ranges::partition_point(epochs, hasBegun)};
}

bool hasLiveFrames(const scan::Walker &walker, Instant limit) {
  return !walker.isDone() || limit.stream == walker.stream().id || walker.leavesFrames();
}

std::shared_ptr<const StackView> StackViews::view(uint32_t stream, Instant limit) {
  {
    const std::lock_guard lock(mutex_);
    for (const Entry &entry : recent_)
      if (entry.view->position.stream == stream && !(entry.limit < limit) && !(limit < entry.limit))
        return entry.view;
  }
  const auto view = std::make_shared<StackView>();
  view->position = {stream, 0};
  if (const auto epochs = epochsBegunBy(replayer_.trace(), stream, limit); !epochs.empty()) {
    scan::Walker walker(replayer_, epochs.last(1));
    walkTo(walker, limit);
    if (epochs.size() < replayer_.trace().contents().epochsOf(stream).size() || hasLiveFrames(walker, limit))
      for (const replay::Frame &frame : walker.calls().frames()) {
        view->frames.push_back(frame);
        view->locations.push_back(walker.locationOf(frame));
      }
    view->position.tick = std::min(limit.stream == stream ? limit.tick : UINT64_MAX, walker.instant().tick);
    view->epochFirstTick = epochs.back()->epoch.firstTick;
  }
  const std::lock_guard lock(mutex_);
  recent_.push_front({limit, view});
  if (recent_.size() > kKeptViews)
    recent_.pop_back();
  return view;
}

std::shared_ptr<const StackView> StackViews::laterView(Position position) {
  const std::lock_guard lock(mutex_);
  for (const Entry &entry : recent_)
    if (const StackView &view = *entry.view; view.position.stream == position.stream &&
                                             view.epochFirstTick <= position.tick &&
                                             position.tick <= view.position.tick)
      return entry.view;
  return nullptr;
}

} // namespace memreel::names
