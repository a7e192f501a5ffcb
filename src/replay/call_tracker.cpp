#include "replay/call_tracker.h"

#include <algorithm>
#include <ranges>

namespace memreel::replay {
namespace {

constexpr unsigned kRecentStepBits = 11;

} // namespace

void CallTracker::setFrame(uint32_t function, uint64_t address, uint64_t tick, bool isListed) {
  // After a tail call, the frame takes its caller's place.
  if (!frames_.empty() && frames_.back().depth == depth())
    frames_.pop_back();
  if (address != 0)
    frames_.push_back({address, function, static_cast<uint32_t>(depth()), tick, isListed});
}

/// Takes time only for the frames that differ, as a deep recursion has a snapshot for each return.
void CallTracker::replaceStack(const StackNode *innermost, uint64_t tick) {
  calls_.clear();
  listed_.resize(innermost ? innermost->depth + 1 : 0);
  size_t kept = listed_.size();
  for (const StackNode *node = innermost; node && listed_[node->depth].node != node; node = node->caller)
    listed_[kept = node->depth] = {node, nullptr};
  while (!frames_.empty() && frames_.back().depth >= kept)
    frames_.pop_back();
  for (const Listed &each : std::span(listed_).subspan(kept))
    if (each.node->address != 0)
      frames_.push_back({each.node->address, each.node->function, each.node->depth, tick, true});
}

void CallTracker::endEpoch() {
  for (Frame &frame : frames_)
    frame.waitingBetweenEpochs = waitingAt(frame);
  listed_.clear();
  calls_.clear();
}

const SourceLocation *CallTracker::waitingAt(const Frame &frame) const {
  if (frame.depth < listed_.size())
    return listed_[frame.depth].node->location;
  return frame.depth < depth() ? calls_[frame.depth - listed_.size()].location : frame.waitingBetweenEpochs;
}

const CallPath &CallTracker::extend(const CallPath &caller, const SourceLocation *call) {
  if (!call)
    return caller; // NOLINT(bugprone-return-const-ref-from-parameter): paths live as long as the trace
  recentSteps_.resize(size_t{1} << kRecentStepBits);
  const uint64_t hash = (reinterpret_cast<uintptr_t>(call) + (uint64_t{caller.id} << 20)) * 0x9e3779b97f4a7c15;
  CachedStep &step = recentSteps_[hash >> (64 - kRecentStepBits)];
  if (step.caller != &caller || step.call != call)
    step = {&caller, call, &paths_.extend(caller, *call)};
  return *step.path;
}

const CallPath &CallTracker::findPath() {
  const auto firstUnknown = [](auto &levels) {
    return std::find_if(levels.rbegin(), levels.rend(), [](const auto &level) { return level.path; }).base();
  };
  auto call = firstUnknown(calls_);
  const CallPath *path = &CallPaths::root();
  if (call != calls_.begin()) {
    path = call[-1].path;
  } else {
    auto listed = firstUnknown(listed_);
    if (listed != listed_.begin())
      path = listed[-1].path;
    for (; listed != listed_.end(); ++listed)
      path = listed->path = &extend(*path, listed->node->location);
  }
  for (; call != calls_.end(); ++call)
    path = call->path = &extend(*path, call->location);
  return *path;
}

CallStack CallTracker::stackAt(const SourceLocation *innermost) const {
  CallStack stack;
  const auto add = [&](const SourceLocation *location) {
    for (; location; location = location->inlinedAt)
      stack.frames.push_back(location);
  };
  add(innermost);
  for (size_t i = calls_.size(); i-- > 0;)
    add(calls_[i].location);
  const StackNode *node = listed_.empty() ? nullptr : listed_.back().node;
  for (; node && node->location; node = node->caller)
    add(node->location);
  stack.cut = node != nullptr;
  return stack;
}

} // namespace memreel::replay
