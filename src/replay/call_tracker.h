// Follows one stream's calls and frames through its records.
#pragma once

#include "replay/call_paths.h"
#include "replay/stack_snapshots.h"

namespace memreel::replay {

/// A running function that may have variables in memory.
struct Frame {
  uint64_t address = 0;     // what its variables' offsets start from
  uint32_t function = 0;    // an id, for Catalog::byId
  uint32_t depth = 0;       // how many calls lie outside it
  uint64_t enteredTick = 0; // or the tick from which it is known, if it was listed
  bool isListed = false;    // by a snapshot, so its start was not seen
  const SourceLocation *waitingBetweenEpochs = nullptr;
};

class CallTracker {
public:
  explicit CallTracker(CallPaths &paths) : paths_(paths) {}

  /// `call` is null if untraced code made it.
  void push(const SourceLocation *call) { calls_.push_back({call, nullptr}); }
  void pop() {
    if (!calls_.empty())
      calls_.pop_back();
    while (!frames_.empty() && frames_.back().depth > depth())
      frames_.pop_back();
  }
  /// Of the running function.
  void setFrame(uint32_t function, uint64_t address, uint64_t tick, bool isListed = false);
  /// Forgets all calls: they were made under `innermost`.
  void replaceStack(const StackNode *innermost, uint64_t tick);
  /// The epoch's snapshots are about to go. The frames stay until the next one lists its own.
  void endEpoch();

  /// Outermost first.
  std::span<const Frame> frames() const { return frames_; }
  /// The innermost of the callers that the last snapshot listed, or null.
  const StackNode *listedCaller() const { return listed_.empty() ? nullptr : listed_.back().node; }
  /// The call that the frame is waiting in. Null if it is the running function, or this is not known.
  const SourceLocation *waitingAt(const Frame &frame) const;
  const CallPath &path() { return !calls_.empty() && calls_.back().path ? *calls_.back().path : findPath(); }
  const CallPath &extend(const CallPath &caller, const SourceLocation *call);
  CallStack stackAt(const SourceLocation *innermost) const;

private:
  struct Call {
    const SourceLocation *location;
    const CallPath *path; // once asked for
  };
  struct Listed {
    const StackNode *node;
    const CallPath *path;
  };
  struct CachedStep {
    const CallPath *caller;
    const SourceLocation *call;
    const CallPath *path;
  };

  size_t depth() const { return listed_.size() + calls_.size(); }
  const CallPath &findPath();

  CallPaths &paths_;
  std::vector<Listed> listed_; // by the last snapshot, outermost first
  std::vector<Call> calls_;    // since then
  std::vector<Frame> frames_;
  std::vector<CachedStep> recentSteps_; // spares taking the lock of `paths_`
};

} // namespace memreel::replay
