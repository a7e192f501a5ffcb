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

Cursor::Source::Source(std::shared_ptr<const Trace::Contents> contents, std::optional<Position> start)
    : contents_(std::move(contents)), start_(start), readsAll_(true) {
  if (start) {
    add(fromCurrent(contents_->epochsOf(contents_->stream(start->stream).id),
                    [&](const EpochEntry *entry) { return entry->epoch.firstTick <= start->tick; }));
    return;
  }
  for (const Stream &stream : contents_->streams())
    add(contents_->epochsOf(stream.id));
}

Cursor::Source::Source(std::shared_ptr<const Trace::Contents> contents, Epochs epochs)
    : contents_(std::move(contents)), readsAll_(false) {
  add(epochs);
}

void Cursor::Source::add(Epochs epochs) {
  if (epochs.empty())
    return;
  waiting_.push_back(std::make_unique<StreamReader>(*contents_, epochs, extras_));
  std::ranges::push_heap(waiting_, startsLater);
}

void Cursor::Source::begin() {
  begun_ = true;
  if (extras_.heap && waiting_.empty())
    extras_.heap->begin({}, 0);
  else if (extras_.heap)
    extras_.heap->begin(waiting_.front()->position(), waiting_.front()->stamp());
}

/// The stream of `start` is the only one so far. Should it throw, this can be called again.
void Cursor::Source::seek(Position start) {
  if (!waiting_.empty()) {
    StreamReader &reader = *waiting_.front();
    do
      soughtAccess_ = reader.next(replay::kNever);
    while (soughtAccess_ && soughtAccess_->position.tick < start.tick);
    sought_ = &reader;
    skipBelowStamp_ = reader.stamp();
  }
  start_.reset();
  for (const Stream &stream : contents_->streams())
    if (stream.id != start.stream)
      add(fromCurrent(contents_->epochsOf(stream.id),
                      [&](const EpochEntry *entry) { return entry->stamp <= skipBelowStamp_; }));
}

bool Cursor::Source::takeTurn() {
  plain_ = nullptr;
  if (running_ && !running_->isDone()) {
    waiting_.push_back(std::move(running_));
    std::ranges::push_heap(waiting_, startsLater);
  } else if (running_ && running_->leavesFrames()) {
    stopped_.push_back(std::move(running_));
  }
  running_.reset();
  if (waiting_.empty())
    return false;
  std::ranges::pop_heap(waiting_, startsLater);
  running_ = std::move(waiting_.back());
  waiting_.pop_back();
  running_->resume();
  runUntilStamp_ = waiting_.empty() ? replay::kNever : waiting_.front()->stamp();
  return true;
}

const Access *Cursor::Source::search() {
  if (!begun_) [[unlikely]]
    begin();
  if (start_) [[unlikely]]
    seek(*start_);
  while (true) {
    if (const Access *access = running_ ? running_->next(runUntilStamp_) : nullptr) {
      if (running_->stamp() < skipBelowStamp_) [[unlikely]]
        continue;
      plain_ = running_.get();
      return access;
    }
    if (!takeTurn())
      break;
    if (running_.get() == sought_ && soughtAccess_)
      return std::exchange(soughtAccess_, nullptr);
  }
  if (extras_.heap && readsAll_)
    extras_.heap->finish();
  return nullptr;
}

Cursor::Cursor(std::unique_ptr<Source> source) : source_(std::move(source)) {}
Cursor::Cursor(Cursor &&) noexcept = default;
Cursor &Cursor::operator=(Cursor &&) noexcept = default;
Cursor::~Cursor() = default;

const Access *Cursor::next() { return source_->next(); }
CallStack Cursor::callStack() const { return source_->running() ? source_->running()->callStack() : CallStack(); }

const CallPath &Cursor::callPath() const {
  return source_->running() ? source_->running()->calls().path() : replay::CallPaths::root();
}

void Cursor::countInstructions() { source_->extras().countsInstructions = true; }
void Cursor::onCall(CallVisitor visit) { source_->extras().onCall = std::move(visit); }

} // namespace memreel
