#include "replay/cursor_source.h"

#include <algorithm>
#include <utility>

namespace memreel {
namespace {

using replay::EpochEntry;
using replay::StreamReader;
using Epochs = std::span<const EpochEntry *const>;

bool startsLater(const std::unique_ptr<StreamReader> &left, const std::unique_ptr<StreamReader> &right) {
  return left->stamp() > right->stamp();
}

/// From the last epoch for which `hasBegun` holds, or else from the first.
template <class Predicate>
Epochs fromCurrent(Epochs epochs, Predicate hasBegun) {
  const auto begun = std::ranges::partition_point(epochs, hasBegun) - epochs.begin();
  return epochs.subspan(begun > 0 ? begun - 1 : 0);
}

} // namespace

void Cursor::Source::add(Epochs epochs) {
  if (epochs.empty())
    return;
  waiting_.push_back(std::make_unique<StreamReader>(*contents_, epochs));
  std::ranges::push_heap(waiting_, startsLater);
}

void Cursor::Source::seek(Position start) {
  const uint32_t target = contents_->stream(start.stream).id;
  add(fromCurrent(contents_->epochsOf(target),
                  [&](const EpochEntry *entry) { return entry->epoch.firstTick <= start.tick; }));
  if (!waiting_.empty()) {
    StreamReader &reader = *waiting_.front();
    do
      soughtAccess_ = reader.next(replay::kNever);
    while (soughtAccess_ && soughtAccess_->position.tick < start.tick);
    sought_ = &reader;
    skipBelowStamp_ = reader.stamp();
  }
  for (const Stream &stream : contents_->streams())
    if (stream.id != target)
      add(fromCurrent(contents_->epochsOf(stream.id),
                      [&](const EpochEntry *entry) { return entry->stamp <= skipBelowStamp_; }));
}

bool Cursor::Source::takeTurn() {
  if (running_ && !running_->isDone()) {
    waiting_.push_back(std::move(running_));
    std::ranges::push_heap(waiting_, startsLater);
  }
  running_.reset();
  if (waiting_.empty())
    return false;
  std::ranges::pop_heap(waiting_, startsLater);
  running_ = std::move(waiting_.back());
  waiting_.pop_back();
  runUntilStamp_ = waiting_.empty() ? replay::kNever : waiting_.front()->stamp();
  return true;
}

const Access *Cursor::Source::next() {
  while (true) {
    if (const Access *access = running_ ? running_->next(runUntilStamp_) : nullptr) {
      if (running_->stamp() >= skipBelowStamp_) [[likely]]
        return access;
    } else if (!takeTurn()) {
      return nullptr;
    } else if (running_.get() == sought_ && soughtAccess_) {
      return std::exchange(soughtAccess_, nullptr);
    }
  }
}

Cursor::Cursor(std::unique_ptr<Source> source) : source_(std::move(source)) {}
Cursor::Cursor(Cursor &&) noexcept = default;
Cursor &Cursor::operator=(Cursor &&) noexcept = default;
Cursor::~Cursor() = default;

const Access *Cursor::next() { return source_->next(); }
CallStack Cursor::callStack() const { return source_->callStack(); }

} // namespace memreel
