// Turns the records of one stream's epochs into accesses, and keeps its calls and stamp.
#pragma once

#include "replay/heap_feed.h"

namespace memreel::replay {

class StreamReader;

/// What a cursor has been asked for besides accesses.
struct Extras {
  HeapFeed *heap = nullptr;
  Cursor::CallVisitor onCall;
  bool countsInstructions = false;
  /// The readers keep this: those that have begun, and may thus have frames.
  mutable std::vector<const StreamReader *> started;
};

class StreamReader {
public:
  StreamReader(const Trace::Contents &contents, std::span<const EpochEntry *const> epochs, const Extras &extras);
  StreamReader(const StreamReader &) = delete;
  StreamReader &operator=(const StreamReader &) = delete;
  ~StreamReader();

  /// The next access, or null if the stream is done or has reached a stamp above `stampLimit`. After an Error, the
  /// stream goes on with its next epoch.
  const Access *next(uint64_t stampLimit) {
    const Access *access = nextIfPlain();
    return access ? access : search(stampLimit);
  }
  /// The next access if the next record is one, and nothing has to be done first.
  const Access *nextIfPlain() {
    return record_ < plainEnd_ && record_->site->kind <= SiteKind::Write ? describe(*record_++) : nullptr;
  }
  /// The records that follow with nothing to do in between, unless they are notices. Whoever reads some this way,
  /// and tells `calls` of their calls and returns, then skips them. Their instructions go to the next access.
  std::span<const Record> plainRecords() const { return {record_, std::max(record_, plainEnd_)}; }
  void skipPlain(size_t count) {
    record_ += count;
    tick_ += count;
  }
  /// Other streams have run, so look again at what is due.
  void resume() { attendAt(0); }

  bool isDone() const { return !machine_ && epochsLeft_.empty(); }
  uint64_t stamp() const { return stamp_; }
  Position position() const { return {access_.position.stream, tick_}; }
  CallTracker &calls() { return calls_; }
  const CallTracker &calls() const { return calls_; }
  uint64_t threadPointer() const { return threadPointer_; }
  /// Before the first, its site is null.
  const Access &lastAccess() const { return access_; }
  /// Whether the thread, once it is done, still has variables that others may use: it waits until the process dies.
  bool leavesFrames() const;
  CallStack callStack() const {
    return machine_ && access_.site ? calls_.stackAt(access_.site->location) : CallStack();
  }

private:
  const Access *search(uint64_t stampLimit);
  bool refill();
  void endEpoch();
  void takeNotice(const Record &record);
  void takeTick(const Record &record);
  void attendAt(uint64_t tick);
  bool attend(const Record &record);
  uint64_t feedHeap();

  const Access *describe(const Record &record) {
    access_.position.tick = tick_++;
    access_.address = record.address;
    access_.value = record.bytes();
    access_.site = record.site;
    if (countsInstructions_) {
      const uint64_t now = Machine::instructionsAt(record);
      access_.instructions = now - std::exchange(instructions_, now);
    }
    return &access_;
  }

  const Record *record_ = nullptr;
  const Record *plainEnd_ = nullptr; // no record before it has the tick `attentionTick_`
  const Record *batchEnd_ = nullptr;
  uint64_t tick_;
  uint64_t attentionTick_ = 0;
  bool countsInstructions_ = false;
  Access access_;

  const Trace::Contents &contents_;
  const Extras &extras_;
  std::span<const EpochEntry *const> epochsLeft_;
  std::span<const format::InterruptionDefinition> interruptionsLeft_;
  std::unique_ptr<Machine> machine_;
  uint64_t stamp_;
  uint64_t threadPointer_ = 0;
  uint64_t epochFirstTick_ = kNever;
  uint64_t instructions_ = 0; // in the epoch, up to the last access
  bool justCalled_ = false;
  CallTracker calls_;
};

} // namespace memreel::replay
