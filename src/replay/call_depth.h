// How many traced functions wait under the running one. Unlike a count of calls, it is the same in every epoch.
#pragma once

#include "replay/core.h"
#include "replay/stack_snapshots.h"

namespace memreel::replay {

class CallDepth {
public:
  uint32_t depth() const { return depth_; }

  void take(const Record &record) {
    if (record.site->kind == SiteKind::Call) {
      push(true);
    } else if (record.site->kind == SiteKind::Return || record.site == &kNotices.leave) {
      pop();
    } else if (record.site == &kNotices.enter) {
      push(false);
    } else if (record.site == &kNotices.newStack) {
      const auto *innermost = reinterpret_cast<const StackNode *>(record.value);
      madeByTracedCode_.clear();
      depth_ = innermost ? innermost->depth + 1 : 0;
    }
  }

  /// For a watcher: takes what the batch has gained since the last time.
  void catchUp(std::span<const Record> batch) {
    for (; taken_ < batch.size(); ++taken_)
      take(batch[taken_]);
  }
  void endBatch(std::span<const Record> batch) {
    catchUp(batch);
    taken_ = 0;
  }

private:
  void push(bool isTraced) {
    madeByTracedCode_.push_back(isTraced);
    depth_ += isTraced;
  }
  void pop() {
    if (madeByTracedCode_.empty())
      return;
    depth_ -= madeByTracedCode_.back();
    madeByTracedCode_.pop_back();
  }

  std::vector<uint8_t> madeByTracedCode_;
  uint32_t depth_ = 0;
  size_t taken_ = 0;
};

} // namespace memreel::replay
