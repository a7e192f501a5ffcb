// The call stacks that an epoch's log lists. They share their outer frames.
#pragma once

#include "replay/catalog.h"
#include "replay/event_reader.h"

#include <deque>

namespace memreel::replay {

struct StackNode {
  const SourceLocation *location; // null stands for frames that are not known
  const StackNode *caller;
  uint64_t address = 0;
  uint32_t function = 0;
  uint32_t depth = 0; // how many callers it has
  uint32_t point = 0;
};

class StackSnapshots {
public:
  explicit StackSnapshots(const Catalog &catalog) : catalog_(catalog) {}

  /// Reads the Stack events that come next.
  void read(EventReader &events);
  /// Null if the last snapshot has no frames.
  const StackNode *innermost() const { return innermost_; }
  const format::StackFrame *innermostFrame() const { return frames_.empty() ? nullptr : frames_.data(); }

private:
  const SourceLocation *locate(const format::StackFrame &frame);

  const Catalog &catalog_;
  std::vector<format::StackFrame> frames_;
  const StackNode *innermost_ = nullptr;
  std::deque<StackNode> nodes_;
  std::unordered_map<uint64_t, const StackNode *> byAddress_;
  std::unordered_map<uint64_t, const SourceLocation *> locations_;
};

} // namespace memreel::replay
