// Turns the records of one stream's epochs into accesses, and keeps its call stack and stamp.
#pragma once

#include "replay/contents.h"

namespace memreel::replay {

class StreamReader {
public:
  StreamReader(const Trace::Contents &contents, std::span<const EpochEntry *const> epochs);

  /// The next access, or null if the stream is done or has reached a stamp above `stampLimit`. After an Error, the
  /// stream goes on with its next epoch.
  const Access *next(uint64_t stampLimit);

  bool isDone() const { return !machine_ && epochsLeft_.empty(); }
  uint64_t stamp() const { return stamp_; }
  CallStack callStack() const;

private:
  bool refill();
  void endEpoch();
  void takeNotice(const Record &record);
  bool takeInterruptions();
  const Access *describe(const Record &record);

  const Trace::Contents &contents_;
  std::span<const EpochEntry *const> epochsLeft_;
  std::span<const format::InterruptionDefinition> interruptionsLeft_;
  std::unique_ptr<Machine> machine_;
  std::span<const Record> batch_;
  uint64_t tick_ = 0;
  uint64_t stamp_;
  uint64_t uncertainFrom_ = kNever;
  uint64_t nextInterruption_ = 0;

  std::vector<const Site *> calls_; // null for one by untraced code
  const StackNode *outerFrames_ = nullptr;
  Access access_;
};

} // namespace memreel::replay
