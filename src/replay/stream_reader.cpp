#include "replay/stream_reader.h"

namespace memreel::replay {

StreamReader::StreamReader(const Trace::Contents &contents, std::span<const EpochEntry *const> epochs)
    : contents_(contents), epochsLeft_(epochs), stamp_(epochs.front()->stamp) {
  const Stream &stream = contents.stream(epochs.front()->epoch.stream);
  interruptionsLeft_ = contents.index().streams.at(stream.id).interruptions;
  access_.position.stream = stream.id;
  access_.pid = stream.pid;
  access_.thread = stream.thread;
}

const Access *StreamReader::next(uint64_t stampLimit) {
  while (stamp_ <= stampLimit) {
    if (batch_.empty()) [[unlikely]] {
      if (!refill())
        return nullptr;
      continue;
    }
    const Record &record = batch_.front();
    const SiteKind kind = record.site->kind;
    if (kind <= SiteKind::Write) [[likely]] {
      if (tick_ >= nextInterruption_ && takeInterruptions()) [[unlikely]]
        continue;
      batch_ = batch_.subspan(1);
      return describe(record);
    }
    batch_ = batch_.subspan(1);
    if (isNotice(record.site)) {
      takeNotice(record);
      continue;
    }
    ++tick_;
    if (kind == SiteKind::Call)
      calls_.push_back(record.site);
    else if (kind == SiteKind::Return && !calls_.empty())
      calls_.pop_back();
  }
  return nullptr;
}

const Access *StreamReader::describe(const Record &record) {
  uint64_t size = record.site->size;
  const auto *bytes = reinterpret_cast<const uint8_t *>(
      size - 1 < sizeof record.value ? reinterpret_cast<uint64_t>(&record.value) : record.value);
  if (size == 0)
    std::memcpy(&size, bytes - sizeof size, sizeof size);
  access_.uncertain = tick_ >= uncertainFrom_;
  access_.position.tick = tick_++;
  access_.address = record.address;
  access_.value = {bytes, size};
  access_.site = record.site;
  return &access_;
}

/// An epoch starts only once its stamp has had its turn, so streams that wait hold no mirror between epochs.
bool StreamReader::refill() {
  if (isDone())
    return false;
  try {
    if (!machine_) {
      const EpochEntry &epoch = *epochsLeft_.front();
      epochsLeft_ = epochsLeft_.subspan(1);
      tick_ = epoch.epoch.firstTick;
      machine_ = contents_.startReplay(epoch);
    }
    batch_ = machine_->nextBatch();
    uncertainFrom_ = machine_->uncertainFrom();
  } catch (const Error &) {
    endEpoch();
    throw;
  }
  if (batch_.empty())
    endEpoch();
  return true;
}

void StreamReader::endEpoch() {
  machine_.reset();
  calls_.clear();
  outerFrames_ = nullptr;
  if (!epochsLeft_.empty())
    stamp_ = std::max(stamp_, epochsLeft_.front()->stamp);
}

void StreamReader::takeNotice(const Record &record) {
  if (record.site == &kNotices.stamp) {
    stamp_ = std::max(stamp_, record.value);
  } else if (record.site == &kNotices.enter) {
    calls_.push_back(nullptr);
  } else if (record.site == &kNotices.newStack) {
    calls_.clear();
    outerFrames_ = reinterpret_cast<const StackNode *>(record.value);
  } else if (!calls_.empty()) {
    calls_.pop_back();
  }
}

/// Returns whether the stamp rose.
bool StreamReader::takeInterruptions() {
  const uint64_t before = stamp_;
  for (; !interruptionsLeft_.empty() && interruptionsLeft_.front().tick <= tick_;
       interruptionsLeft_ = interruptionsLeft_.subspan(1))
    stamp_ = std::max(stamp_, interruptionsLeft_.front().stamp);
  nextInterruption_ = interruptionsLeft_.empty() ? kNever : interruptionsLeft_.front().tick;
  return stamp_ != before;
}

CallStack StreamReader::callStack() const {
  CallStack stack;
  const auto add = [&](const SourceLocation *location) {
    for (; location; location = location->inlinedAt)
      stack.frames.push_back(location);
  };
  if (!machine_ || !access_.site)
    return stack;
  add(access_.site->location);
  for (size_t i = calls_.size(); i-- > 0;)
    if (calls_[i])
      add(calls_[i]->location);
  const StackNode *node = outerFrames_;
  for (; node && node->location; node = node->caller)
    add(node->location);
  stack.cut = node != nullptr;
  return stack;
}

} // namespace memreel::replay
