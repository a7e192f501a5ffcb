// The one loop over the records of a replay. A walker follows one stream, and keeps its tick, its stamp, its calls and
// frames, and whether it is in doubt. To read several streams in order, use a Scan (scan.h), which merges walkers.
//
//   const Replayer replayer(trace, sieve);
//   Walker walker(replayer, epoch, {first, last});
//   for (Event event; (event = walker.advance()) != Event::End;)
//     if (event == Event::Tick && walker.takeTick().kind == SiteKind::Write)
//       writes.push_back({walker.instant(), walker.callStack()});
#pragma once

#include "replay/call_tracker.h"
#include "scan/instant.h"
#include "scan/replayer.h"

namespace memreel::scan {

enum class Event : uint8_t {
  Tick,     // one or more are next: take them with takeTick or takeTicks
  Stamp,    // the stamp has risen, also after a signal handler, or the next epoch is about to begin
  Enter,    // untraced code has called a function, or a function has resumed
  Leave,    // untraced code has returned
  NewStack, // an epoch has begun, or control has jumped, so the calls have been listed anew
  Pause,    // the tick that was given to pauseAt is next, or has been passed over by a sieve
  EpochEnd, // the epoch has no more; see failure(). Its calls are still there
  End,
};

class Walker {
public:
  using Epochs = std::span<const replay::EpochEntry *const>;
  using StartEpoch = std::function<std::unique_ptr<EpochReplay>(const replay::EpochEntry &)>;

  /// `epoch` is an index in Trace::epochs. The replayer must outlive the walker.
  Walker(const Replayer &replayer, size_t epoch, WatchedAddresses watched = {});
  /// Some epochs of one stream, in order. `start` takes the place of Replayer::start if it is given.
  Walker(const Replayer &replayer, Epochs epochs, StartEpoch start = {});
  Walker(const Walker &) = delete;
  Walker &operator=(const Walker &) = delete;

  /// Goes on to whatever comes next. It gives Event::Tick until the tick has been taken, and throws no Error.
  Event advance() { return hasTick() ? Event::Tick : advanceSlowly(); }
  /// Takes one tick of any kind. If it is a read or write, `access` then describes it.
  const replay::ReplaySite &takeTick() {
    const Record &record = *record_++;
    if (record.site->kind <= SiteKind::Write)
      describe(record);
    else
      takeOperation(record);
    return *record.site;
  }
  /// The same, for a note or a call's pointers. The record stays valid until the next `advance`.
  const Record &takeRecord() {
    takeTick();
    return record_[-1];
  }
  /// The tick that can be taken next, or null if `advance` has to say what comes.
  const Record *nextRecord() const { return hasTick() ? record_ : nullptr; }
  /// Takes ticks for as long as nothing else happens, and at most `limit`; the fast way to read many. Calls
  /// `visit(record)` for each access, which may ask for `tickOf(record)` and `calls`, and `callsChanged()` after each
  /// call, return and new frame. Records stay valid until the next `advance`.
  template <class Visit, class CallsChanged>
  void takeTicks(size_t limit, const Visit &visit, const CallsChanged &callsChanged);
  template <class Visit>
  void takeTicks(size_t limit, const Visit &visit) {
    takeTicks(limit, visit, [] {});
  }
  void skipTicks() {
    takeTicks(SIZE_MAX, [](const Record &) {});
  }
  /// Goes on until that tick, or a later one, is next. Returns false if it meets the end of an epoch first.
  bool skipTo(uint64_t tick);
  /// Takes the next tick if it is an access and nothing comes before it.
  const Access *takeAccessIfNext() {
    return record_ < plainEnd_ && record_->site->kind <= SiteKind::Write ? describe(*record_++) : nullptr;
  }
  /// Makes a record of takeTicks the current access.
  const Access *describe(const Record &record) {
    access_.position.tick = tick_ = tickOf(record);
    access_.address = record.address;
    access_.value = record.bytes();
    access_.site = record.site;
    location_ = record.site->location;
    if (countsInstructions_)
      access_.instructions = record.clock - std::exchange(instructions_, record.clock);
    return &access_;
  }

  /// Has `locationOf` answer as for an access of this site, without describing one.
  void standAt(const Site &site) { location_ = site.location; }

  /// Has `advance` give Event::Pause once, when every tick before this one has been taken. Replaces an earlier one.
  void pauseAt(uint64_t tick);
  /// Called as a traced function starts. It needs a replayer without a sieve, and ticks taken one by one.
  void onCall(const Cursor::CallVisitor *visit) { onCall_ = visit; }

  const Stream &stream() const { return stream_; }
  /// Of the tick that was last taken or described or, after any other event, the next one.
  Instant instant() const { return {stamp_, stream_.id, tick_}; }
  uint64_t stamp() const { return stamp_; }
  uint64_t tickOf(const Record &record) const {
    return tickBias_ + (isSifted_ ? record.clock : reinterpret_cast<uintptr_t>(&record)) / sizeof(Record);
  }
  /// Before the first, its site is null.
  const Access &access() const { return access_; }
  /// At Event::Enter: the function was not called just now, but goes on from a point.
  bool hasResumed() const { return record_[-1].address != 0; }
  /// Whether the ticks that are next may not have happened as the replay has them.
  bool isUncertain() const { return access_.uncertain; }
  /// A checkpoint has confirmed the ticks before this one. It may lie ahead of the walker.
  uint64_t checkedUntil() const { return checkedUntil_; }

  replay::CallTracker &calls() { return calls_; }
  const replay::CallTracker &calls() const { return calls_; }
  /// Of the current access.
  CallStack callStack() const { return epoch_ && access_.site ? calls_.stackAt(access_.site->location) : CallStack(); }
  /// Where a frame's function stands: at the call that it waits in, or else at the current access or stamp.
  const SourceLocation *locationOf(const replay::Frame &frame) const {
    const SourceLocation *call = calls_.waitingAt(frame);
    return call ? call : location_;
  }
  /// Whether the thread, once it has ended, still has variables that others may use: it waits until the process dies.
  bool leavesFrames() const;

  /// The one that is being read, up to and including its Event::EpochEnd; else null.
  const replay::EpochEntry *epoch() const { return epoch_; }
  /// Why that epoch stops early, or null. It is known by Event::EpochEnd, and stays until the next epoch begins.
  const replay::EpochFailure *failure() const { return failure_; }
  /// At Event::EpochEnd: how often each site that the sieve counts has run in the epoch.
  std::span<const replay::SiteCount> siteCounts() const { return batch_->siteCounts; }
  bool isDone() const { return !epoch_ && epochsLeft_.empty(); }

private:
  bool hasTick() const { return record_ < plainEnd_ && !replay::isNotice(record_->site); }
  Event advanceSlowly();
  Event takeNotice(const Record &record);
  void takeOperation(const Record &record);
  void followCalls(const Record &record) {
    if (record.site->kind == SiteKind::Call)
      calls_.push(record.site->location);
    else if (record.site->kind == SiteKind::Return)
      calls_.pop();
    else if (record.site->givesFrame)
      calls_.setFrame(record.address, record.value, tickOf(record));
    else if (record.site->isTailCall)
      calls_.setFrame(0, 0, tickOf(record));
  }
  void beginEpoch();
  void takeBatch();
  Event leaveEpoch();
  void findPlainEnd();

  const Record *record_ = nullptr;
  const Record *plainEnd_ = nullptr; // before this record, the walker neither pauses nor comes into doubt
  const Record *batchEnd_ = nullptr;
  uint64_t tickBias_ = 0;
  uint64_t tick_;
  bool isSifted_;
  bool countsInstructions_;
  uint64_t instructions_ = 0; // in the epoch, up to the last access
  Access access_;
  const SourceLocation *location_ = nullptr;

  const Trace::Contents &contents_;
  const Stream &stream_;
  StartEpoch start_;
  Epochs epochsLeft_;
  const replay::EpochEntry *epoch_ = nullptr;
  std::unique_ptr<EpochReplay> replay_;
  const replay::RecordBatch *batch_ = nullptr;
  const replay::EpochFailure *failure_ = nullptr;
  bool hasEpochEnded_ = false;
  uint64_t stamp_;
  uint64_t checkedUntil_ = 0;
  uint64_t pauseTick_ = replay::kNever;
  const Cursor::CallVisitor *onCall_ = nullptr;
  bool justCalled_ = false;
  replay::CallTracker calls_;
};

inline Instant startOf(const replay::EpochEntry &entry) {
  return {entry.stamp, entry.epoch.stream, entry.epoch.firstTick};
}
/// The epochs of the position's stream, from the last that has begun by then, or else from the first.
Walker::Epochs fromEpochAt(const Trace &trace, Position position);

template <class Visit, class CallsChanged>
void Walker::takeTicks(size_t limit, const Visit &visit, const CallsChanged &callsChanged) {
  const Record *record = record_;
  for (const Record *end = record + std::min<size_t>(limit, plainEnd_ - record); record != end; ++record) {
    const replay::ReplaySite &site = *record->site;
    if (site.kind <= SiteKind::Write) [[likely]] {
      visit(*record);
    } else if (site.changesCalls()) {
      followCalls(*record);
      callsChanged();
    } else if (replay::isNotice(&site)) {
      break;
    }
  }
  if (std::exchange(record_, record) != record)
    tick_ = tickOf(record[-1]);
}

} // namespace memreel::scan
