#include "replay/stack_snapshots.h"

#include "format/limits.h"

namespace memreel::replay {
namespace {

using format::StackEnd;

constexpr StackNode kUnknownFrames{nullptr, nullptr};

} // namespace

const SourceLocation *StackSnapshots::locate(const format::StackFrame &frame) {
  const auto [entry, isNew] = locations_.try_emplace(uint64_t{frame.function} << 32 | frame.point);
  if (isNew)
    entry->second = catalog_.locate(frame.function, frame.point);
  return entry->second;
}

void StackSnapshots::read(EventReader &events) {
  frames_.clear();
  for (const uint64_t tick = events.tick();; events.advance()) {
    if (events.tick() != tick || events.code() != format::EventCode::Stack)
      throw Error("a call stack is cut off");
    events.open();
    const auto count = events.take<uint32_t>();
    const auto end = events.take<StackEnd>();
    if (frames_.size() + count > format::kMaxSnapshotFrames + 1)
      throw Error("a call stack has too many frames");
    for (uint32_t i = 0; i < count; ++i)
      frames_.push_back(events.take<format::StackFrame>());
    if (end == StackEnd::Continues)
      continue;
    innermost_ = end == StackEnd::Outermost ? nullptr : &kUnknownFrames;
    if (end == StackEnd::Known && !frames_.empty())
      if (const auto listed = byAddress_.find(frames_.back().address); listed != byAddress_.end())
        innermost_ = listed->second->caller;
    break;
  }
  events.advance();

  for (size_t i = frames_.size(); i-- > 0;) {
    const format::StackFrame &frame = frames_[i];
    const StackNode node{
        locate(frame), innermost_, frame.address, frame.function, innermost_ ? innermost_->depth + 1 : 0, frame.point};
    const StackNode *&listed = byAddress_[frame.address];
    if (!listed || listed->location != node.location || listed->caller != node.caller ||
        listed->function != node.function || listed->point != node.point)
      listed = &nodes_.emplace_back(node);
    innermost_ = listed;
  }
}

} // namespace memreel::replay
