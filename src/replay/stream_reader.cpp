#include "replay/stream_reader.h"

#include <algorithm>
#include <utility>

namespace memreel::replay {

StreamReader::StreamReader(const Trace::Contents &contents, std::span<const EpochEntry *const> epochs,
                           const Extras &extras)
    : tick_(epochs.front()->epoch.firstTick), contents_(contents), extras_(extras), epochsLeft_(epochs),
      stamp_(epochs.front()->stamp), calls_(contents.callPaths()) {
  const Stream &stream = contents.stream(epochs.front()->epoch.stream);
  interruptionsLeft_ = contents.index().streams.at(stream.id).interruptions;
  threadPointer_ = contents.index().streams.at(stream.id).definition.threadPointer;
  access_.position.stream = stream.id;
  access_.process = stream.process;
  access_.pid = stream.pid;
  access_.thread = stream.thread;
}

StreamReader::~StreamReader() {
  if (epochFirstTick_ != kNever)
    std::erase(extras_.started, this);
}

bool StreamReader::leavesFrames() const {
  const auto &streams = contents_.index().streams;
  const auto tookItsStack = [this](const auto &entry) {
    const format::StreamDefinition &later = entry.second.definition;
    return later.threadPointer == threadPointer_ && later.process == access_.process && later.thread != access_.thread;
  };
  return !calls_.frames().empty() &&
         std::none_of(streams.upper_bound(access_.position.stream), streams.end(), tookItsStack);
}

const Access *StreamReader::search(uint64_t stampLimit) {
  while (stamp_ <= stampLimit) {
    if (record_ == batchEnd_) [[unlikely]] {
      if (!refill())
        return nullptr;
      continue;
    }
    const Record &record = *record_;
    if (isNotice(record.site)) [[unlikely]] {
      ++record_;
      takeNotice(record);
      continue;
    }
    if (record_ >= plainEnd_ && !attend(record)) [[unlikely]]
      continue;
    ++record_;
    if (record.site->kind > SiteKind::Write) {
      takeTick(record);
      continue;
    }
    return describe(record);
  }
  attendAt(0);
  return nullptr;
}

void StreamReader::takeTick(const Record &record) {
  if (record.site->kind == SiteKind::Call) {
    calls_.push(record.site->location);
    if (extras_.onCall) [[unlikely]] {
      justCalled_ = true;
      attendAt(0);
    }
  } else if (record.site->kind == SiteKind::Return) {
    calls_.pop();
  } else if (record.site->givesFrame) {
    calls_.setFrame(record.address, record.value, tick_);
  } else if (record.site->isTailCall) {
    calls_.setFrame(0, 0, tick_);
  }
  ++tick_;
}

void StreamReader::attendAt(uint64_t tick) {
  attentionTick_ = tick;
  plainEnd_ = record_ + (tick > tick_ ? std::min<uint64_t>(tick - tick_, batchEnd_ - record_) : 0);
}

/// Does what is due before the record's tick. Returns false if the stamp rose, so that others may have to go first.
bool StreamReader::attend(const Record &record) {
  if (tick_ < attentionTick_) {
    attendAt(attentionTick_);
    return true;
  }
  if (std::exchange(justCalled_, false))
    extras_.onCall(calls_.path(), *record.site->location);
  uint64_t next = feedHeap();

  const uint64_t before = stamp_;
  for (; !interruptionsLeft_.empty() && interruptionsLeft_.front().tick <= tick_;
       interruptionsLeft_ = interruptionsLeft_.subspan(1))
    stamp_ = std::max(stamp_, interruptionsLeft_.front().stamp);
  if (!interruptionsLeft_.empty())
    next = std::min(next, interruptionsLeft_.front().tick);

  access_.uncertain = tick_ >= machine_->uncertainFrom();
  if (!access_.uncertain)
    next = std::min(next, machine_->uncertainFrom());
  attendAt(stamp_ == before ? next : 0);
  return stamp_ == before;
}

uint64_t StreamReader::feedHeap() {
  return extras_.heap ? extras_.heap->catchUp(position(), stamp_, calls_, epochFirstTick_) : kNever;
}

/// An epoch starts only once its stamp has had its turn, so streams that wait hold no mirror between epochs.
bool StreamReader::refill() {
  if (isDone())
    return false;
  std::span<const Record> batch;
  try {
    if (!machine_) {
      const EpochEntry &epoch = *epochsLeft_.front();
      epochsLeft_ = epochsLeft_.subspan(1);
      if (epochFirstTick_ == kNever)
        extras_.started.push_back(this);
      tick_ = epochFirstTick_ = epoch.epoch.firstTick;
      instructions_ = 0;
      countsInstructions_ = extras_.countsInstructions;
      machine_ = contents_.startReplay(epoch, countsInstructions_ ? Yield::RecordsAndInstructions : Yield::Records);
    }
    batch = machine_->nextBatch();
    if (batch.empty())
      feedHeap();
  } catch (const Error &) {
    endEpoch();
    throw;
  }
  record_ = batch.data();
  batchEnd_ = record_ + batch.size();
  attendAt(0);
  if (batch.empty())
    endEpoch();
  return true;
}

void StreamReader::endEpoch() {
  record_ = plainEnd_ = batchEnd_ = nullptr;
  calls_.endEpoch(); // reads the machine's snapshots
  machine_.reset();
  justCalled_ = false;
  if (!epochsLeft_.empty())
    stamp_ = std::max(stamp_, epochsLeft_.front()->stamp);
}

void StreamReader::takeNotice(const Record &record) {
  if (record.site == &kNotices.stamp) {
    feedHeap();
    stamp_ = std::max(stamp_, record.value);
    attendAt(0);
  } else if (record.site == &kNotices.enter) {
    calls_.push(nullptr);
    calls_.setFrame(record.address, record.value, tick_, true);
    // A function that resumes has an id here, and was counted when it was called.
    justCalled_ = extras_.onCall && record.address == 0;
    if (justCalled_)
      attendAt(0);
  } else if (record.site == &kNotices.newStack) {
    calls_.replaceStack(reinterpret_cast<const StackNode *>(record.value), tick_);
    justCalled_ = false;
  } else {
    calls_.pop();
    justCalled_ = false;
  }
}

} // namespace memreel::replay
