#include "names/moment.h"

#include <algorithm>

namespace memreel::names {
namespace {

constexpr size_t kKeptViews = 16;

} // namespace

void StackView::takeFrames(const replay::StreamReader &reader) {
  stamp = reader.stamp();
  frames.assign(reader.calls().frames().begin(), reader.calls().frames().end());
  positions.clear();
  for (const replay::Frame &frame : frames)
    positions.push_back(positionOf(frame, reader));
}

std::span<const replay::EpochEntry *const> Limit::epochsOf(const Trace::Contents &contents, uint32_t stream) const {
  const auto epochs = contents.epochsOf(stream);
  const auto hasBegun = [&](const replay::EpochEntry *it) { return it->epoch.firstTick <= tick && it->stamp <= stamp; };
  return {epochs.begin(), std::ranges::partition_point(epochs, hasBegun)};
}

std::shared_ptr<const StackView> Stacks::view(uint32_t stream, Limit limit) {
  {
    const std::lock_guard lock(mutex_);
    for (const Entry &entry : recent_)
      if (entry.view->position.stream == stream && entry.limit.tick == limit.tick && entry.limit.stamp == limit.stamp)
        return entry.view;
  }
  const auto view = std::make_shared<StackView>();
  view->position = {stream, 0};
  if (const auto epochs = limit.epochsOf(contents_, stream); !epochs.empty()) {
    const replay::Extras extras;
    replay::StreamReader reader(contents_, epochs.last(1), extras);
    try {
      for (const Access *access = reader.next(limit.stamp); access && access->position.tick < limit.tick;)
        access = reader.next(limit.stamp);
      if (!reader.isDone() || epochs.size() < contents_.epochsOf(stream).size() || limit.tick != UINT64_MAX ||
          reader.leavesFrames())
        view->takeFrames(reader);
      view->position.tick = std::min(limit.tick, reader.position().tick);
    } catch (const Error &) {
      view->stamp = reader.stamp(); // an epoch that does not replay has no names for its stack
    }
    view->epochFirstTick = epochs.back()->epoch.firstTick;
  }
  const std::lock_guard lock(mutex_);
  recent_.push_front({limit, view});
  if (recent_.size() > kKeptViews)
    recent_.pop_back();
  return view;
}

std::shared_ptr<const StackView> Stacks::laterView(Position position) {
  const std::lock_guard lock(mutex_);
  for (const Entry &entry : recent_)
    if (const StackView &view = *entry.view; view.position.stream == position.stream &&
                                             view.epochFirstTick <= position.tick &&
                                             position.tick <= view.position.tick)
      return entry.view;
  return nullptr;
}

Moment::Moment(Stacks &stacks, std::optional<Position> at) : stacks_(stacks), at_(at) {
  if (!at)
    return;
  const auto all = stacks.contents().epochsOf(stacks.contents().stream(at->stream).id);
  const size_t begun = Limit{at->tick}.epochsOf(stacks.contents(), at->stream).size();
  if (begun < all.size())
    latest_ = all[begun]->stamp;
  earliest_ = begun > 0 ? all[begun - 1]->stamp : latest_;
}

uint64_t Moment::exactStamp() {
  if (earliest_ != latest_ && at_)
    earliest_ = latest_ = stacks_.view(at_->stream, {at_->tick})->stamp;
  return earliest_;
}

Limit Moment::limitOf(uint32_t stream) {
  if (!at_)
    return {};
  return stream == at_->stream ? Limit{at_->tick} : Limit{UINT64_MAX, exactStamp()};
}

} // namespace memreel::names
