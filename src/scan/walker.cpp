#include "scan/walker.h"

#include <algorithm>

namespace memreel::scan {

using replay::kNever;
using replay::kNotices;

Walker::Epochs fromEpochAt(const Trace &trace, Position position) {
  const Walker::Epochs all = trace.contents().epochsOf(position.stream);
  const auto hasBegun = [&](const replay::EpochEntry *entry) { return entry->epoch.firstTick <= position.tick; };
  const size_t begun = std::ranges::partition_point(all, hasBegun) - all.begin();
  return all.subspan(begun > 0 ? begun - 1 : 0);
}

Walker::Walker(const Replayer &replayer, size_t epoch, WatchedAddresses watched)
    : Walker(replayer, replayer.trace().contents().onlyEpoch(replayer.trace().epochs()[epoch]),
             [&replayer, watched](const replay::EpochEntry &entry) { return replayer.start(entry, watched); }) {}

Walker::Walker(const Replayer &replayer, Epochs epochs, StartEpoch start)
    : tick_(epochs.front()->epoch.firstTick), isSifted_(replayer.sifts()),
      countsInstructions_(replayer.countsInstructions()), contents_(replayer.trace().contents()),
      stream_(contents_.stream(epochs.front()->epoch.stream)), start_(std::move(start)), epochsLeft_(epochs),
      stamp_(epochs.front()->stamp), calls_(contents_.callPaths()) {
  if (!start_)
    start_ = [&replayer](const replay::EpochEntry &entry) { return replayer.start(entry); };
  access_.position.stream = stream_.id;
  access_.process = stream_.process;
  access_.pid = stream_.pid;
  access_.thread = stream_.thread;
}

bool Walker::leavesFrames() const {
  const auto &streams = contents_.index().streams;
  const uint64_t threadPointer = streams.at(stream_.id).definition.threadPointer;
  const auto tookItsStack = [&](const auto &entry) {
    const format::StreamDefinition &later = entry.second.definition;
    return later.threadPointer == threadPointer && later.process == stream_.process && later.thread != stream_.thread;
  };
  return !calls_.frames().empty() && std::none_of(streams.upper_bound(stream_.id), streams.end(), tookItsStack);
}

void Walker::pauseAt(uint64_t tick) {
  pauseTick_ = tick;
  findPlainEnd();
}

bool Walker::skipTo(uint64_t tick) {
  pauseAt(tick);
  for (Event event; (event = advance()) != Event::Pause;) {
    if (event == Event::EpochEnd || event == Event::End) {
      pauseAt(kNever);
      return false;
    }
    if (event == Event::Tick)
      skipTicks();
  }
  return true;
}

void Walker::findPlainEnd() {
  if (record_ == batchEnd_ || justCalled_) {
    plainEnd_ = record_;
    return;
  }
  const uint64_t limit = std::min(pauseTick_, access_.uncertain ? kNever : batch_->uncertainFrom);
  if (limit > batch_->endTick)
    plainEnd_ = batchEnd_;
  else if (isSifted_)
    plainEnd_ = std::partition_point(record_, batchEnd_, [&](const Record &record) { return tickOf(record) < limit; });
  else
    plainEnd_ = record_ + std::min<uint64_t>(limit - std::min(limit, tickOf(*record_)), batchEnd_ - record_);
}

/// At one tick, the notices come first, then a pause, and then the tick itself.
Event Walker::advanceSlowly() {
  while (record_ == batchEnd_) {
    if (hasEpochEnded_)
      return leaveEpoch();
    if (!epoch_ && epochsLeft_.empty())
      return Event::End;
    if (!epoch_) {
      beginEpoch();
    } else if (pauseTick_ < batch_->endTick) {
      tick_ = std::max(tick_, std::exchange(pauseTick_, kNever));
      return Event::Pause;
    } else if (batch_->endsEpoch) {
      tick_ = batch_->endTick;
      hasEpochEnded_ = true;
      return Event::EpochEnd;
    }
    takeBatch();
  }
  const Record &record = *record_;
  const bool isNotice = replay::isNotice(record.site);
  const uint64_t tick = tickOf(record);
  if (isNotice ? tick > pauseTick_ : tick >= pauseTick_) {
    tick_ = isSifted_ ? std::max(tick_, pauseTick_) : tick;
    pauseAt(kNever);
    return Event::Pause;
  }
  tick_ = tick;
  if (isNotice)
    return takeNotice(record);
  if (std::exchange(justCalled_, false))
    (*onCall_)(calls_.path(), *record.site->location);
  access_.uncertain = tick >= batch_->uncertainFrom;
  findPlainEnd();
  return Event::Tick;
}

void Walker::takeOperation(const Record &record) {
  tick_ = tickOf(record);
  followCalls(record);
  if (onCall_ && record.site->kind == SiteKind::Call) [[unlikely]] {
    justCalled_ = true;
    plainEnd_ = record_;
  }
}

Event Walker::takeNotice(const Record &record) {
  ++record_;
  tickBias_ -= isSifted_ ? 0 : 1;
  Event event = Event::Stamp;
  if (record.site == &kNotices.stamp) {
    stamp_ = std::max(stamp_, record.value);
    location_ = reinterpret_cast<const SourceLocation *>(record.address);
  } else if (record.site == &kNotices.enter) {
    event = Event::Enter;
    calls_.push(nullptr);
    calls_.setFrame(record.address, record.value, tick_, true);
    // A function that resumes has an id here, and was counted when it was called.
    justCalled_ = onCall_ && record.address == 0;
  } else if (record.site == &kNotices.newStack) {
    event = Event::NewStack;
    calls_.replaceStack(reinterpret_cast<const replay::StackNode *>(record.value), tick_);
    justCalled_ = false;
  } else {
    event = Event::Leave;
    calls_.pop();
    justCalled_ = false;
  }
  if (justCalled_ || plainEnd_ < record_)
    plainEnd_ = record_;
  return event;
}

void Walker::beginEpoch() {
  epoch_ = epochsLeft_.front();
  epochsLeft_ = epochsLeft_.subspan(1);
  tick_ = epoch_->epoch.firstTick;
  instructions_ = 0;
  access_.uncertain = false;
  replay_ = start_(*epoch_);
}

void Walker::takeBatch() {
  batch_ = &replay_->next();
  record_ = plainEnd_ = batch_->records.data();
  batchEnd_ = record_ + batch_->records.size();
  tickBias_ =
      isSifted_ ? epoch_->epoch.firstTick : batch_->firstTick - reinterpret_cast<uintptr_t>(record_) / sizeof(Record);
  checkedUntil_ = batch_->checkedUntil;
  failure_ = batch_->failure;
}

/// The next epoch starts only at the next `advance`, so a stream that waits for its turn there holds no mirror.
Event Walker::leaveEpoch() {
  calls_.endEpoch(); // reads the stacks that the replay holds
  record_ = plainEnd_ = batchEnd_ = nullptr;
  batch_ = nullptr;
  replay_.reset();
  epoch_ = nullptr;
  hasEpochEnded_ = justCalled_ = false;
  if (epochsLeft_.empty())
    return Event::End;
  stamp_ = std::max(stamp_, epochsLeft_.front()->stamp);
  tick_ = epochsLeft_.front()->epoch.firstTick;
  return Event::Stamp;
}

} // namespace memreel::scan
