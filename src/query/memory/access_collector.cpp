#include "query/memory/access_collector.h"

#include "replay/call_tracker.h"
#include "replay/contents.h"

#include <algorithm>
#include <cstring>

namespace memreel::query {
namespace {

using replay::kNotices;
using replay::Record;

constexpr size_t kFewAccesses = 4096;
constexpr size_t kFewValueBytes = 16U << 20;
constexpr uint64_t kSmallSpanBytes = 256;
// A call stack that is not kept takes another replay to find. The first accesses and the very last are the likely
// answers.
constexpr uint64_t kFramesForFirst = 1U << 16;
constexpr uint64_t kFramesForLast = 1U << 18;
constexpr uint64_t kLastTicks = 1U << 14;

/// For each access: whether it is a write, or shows a value that the one before it did not.
std::vector<bool> findChanges(const std::vector<SavedAccess> &accesses, const Span &span) {
  std::vector<bool> isChange(accesses.size());
  std::vector<int16_t> held(span.size, -1);
  for (size_t i = 0; i < accesses.size(); ++i) {
    const Span part = span.within(accesses[i].address, accesses[i].bytes.size());
    bool differs = accesses[i].isWrite();
    int16_t *old = &held[part.address - span.address];
    for (const uint8_t byte : accesses[i].valueOf(part))
      differs |= std::exchange(*old++, byte) != byte;
    isChange[i] = differs;
  }
  return isChange;
}

void thin(std::vector<SavedAccess> &accesses, const Span &span) {
  struct Needs {
    uint8_t changes;
    bool write = true;
    bool access = true;
  };
  const std::vector<bool> isChange = findChanges(accesses, span);
  std::vector<Needs> needs(span.size, {static_cast<uint8_t>(span.size <= kSmallSpanBytes ? 16 : 1)});
  auto kept = accesses.end();
  for (size_t i = accesses.size(), settledBytes = 0; i-- > 0 && settledBytes < span.size;) {
    const Span part = span.within(accesses[i].address, accesses[i].bytes.size());
    const bool isWrite = accesses[i].isWrite();
    bool isKept = false;
    for (Needs &byte : std::span(needs).subspan(part.address - span.address, part.size)) {
      const bool counts = (isChange[i] && byte.changes != 0) || (isWrite && byte.write);
      if (!counts && !byte.access)
        continue;
      isKept = true;
      byte = {static_cast<uint8_t>(byte.changes - (counts && byte.changes != 0)), byte.write && !isWrite, counts};
      settledBytes += byte.changes == 0 && !byte.write && !byte.access;
    }
    if (isKept && &*--kept != &accesses[i])
      *kept = std::move(accesses[i]);
  }
  accesses.erase(accesses.begin(), kept);
}

class AccessCollector {
public:
  AccessCollector(const Timeline &timeline, const Stretch &stretch, const Span &span,
                  const std::function<bool(const SavedAccess &)> *wantedWrite)
      : contents_(timeline.trace().contents()), entry_(contents_.index().epochs[stretch.epoch]), span_(span),
        before_(stretch.before), wantedWrite_(wantedWrite), hasThreads_(timeline.hasThreads()),
        interruptions_(contents_.index().streams.at(entry_.epoch.stream).interruptions), calls_(contents_.callPaths()) {
    now_.instant = stretch.start;
    now_.stream = &contents_.stream(entry_.epoch.stream);
    now_.acquiredIn = stampBefore_ = entry_.stamp;
  }

  SavedAccesses run() {
    std::string failure;
    try {
      machine_ = contents_.startReplay(entry_);
      replay();
    } catch (const Error &error) {
      failure = error.what();
    }
    return {std::move(accesses_), failure};
  }

private:
  void replay() {
    for (auto batch = machine_->nextBatch(); !batch.empty(); batch = machine_->nextBatch()) {
      takeBatch(batch);
      // A thread takes a stamp at a checkpoint in a loop, unless its own is still the newest.
      if (stampTick_ < machine_->checkedUntil() && machine_->checkedUntil() < entry_.epoch.endTick)
        markDone(now_.instant.stamp, machine_->checkedUntil());
      // Beyond the limit, all that is left to learn is how the last accesses are ordered.
      if (!(now_.instant < before_) && (!hasThreads_ || accesses_.empty() || accesses_.back().doneBy != kNoStamp))
        return;
    }
    const auto epochs = contents_.epochsOf(entry_.epoch.stream);
    if (epochs.back() != &entry_)
      markDone(std::ranges::find(epochs, &entry_)[1]->stamp, replay::kNever);
    else if (now_.stream->ending == Ending::Settled)
      release(now_.instant.stamp, true);
  }

  void takeBatch(std::span<const Record> batch) {
    const uint64_t lowest = span_.address - std::min<uint64_t>(span_.address, format::kRangePieceBytes);
    const uint64_t reach = span_.last() - lowest;
    uint64_t tick = now_.instant.tick;
    for (const Record &record : batch) {
      const Site &site = *record.site;
      if (replay::isNotice(&site)) [[unlikely]] {
        moveTo(tick);
        takeNotice(record);
        continue;
      }
      if (site.kind == SiteKind::Call)
        calls_.push(site.location);
      else if (site.kind == SiteKind::Return)
        calls_.pop();
      else if (site.kind == SiteKind::Other && record.site->logsFor == replay::kLogsForCall)
        passUntracedCall(tick);
      // Only a range's size is not in its site.
      const bool isNear =
          record.address - lowest <= reach && (site.size == 0 || record.address + site.size > span_.address);
      if (isNear | site.atomic) [[unlikely]] {
        moveTo(tick);
        takeAccess(record);
      }
      ++tick;
    }
    moveTo(tick);
  }

  void moveTo(uint64_t tick) {
    now_.instant.tick = tick;
    for (; !interruptions_.empty() && interruptions_.front().tick <= tick; interruptions_ = interruptions_.subspan(1))
      takeStamp(interruptions_.front().stamp);
  }

  void takeStamp(uint64_t stamp) {
    if (stamp <= now_.instant.stamp)
      return;
    if (std::exchange(stampTick_, now_.instant.tick) != now_.instant.tick)
      stampBefore_ = now_.instant.stamp;
    now_.instant.stamp = stamp;
    markDone(stamp, replay::kNever);
  }

  void takeNotice(const Record &record) {
    if (record.site == &kNotices.stamp)
      return takeStamp(record.value);
    if (record.site == &kNotices.enter)
      calls_.push(nullptr);
    else if (record.site == &kNotices.newStack)
      calls_.replaceStack(reinterpret_cast<const replay::StackNode *>(record.value), now_.instant.tick);
    else
      calls_.pop();
    // Untraced code has run. The stamp for what it acquired has come already.
    const bool isLast =
        now_.instant.tick == entry_.epoch.endTick && contents_.epochsOf(entry_.epoch.stream).back() == &entry_;
    release(stampTick_ == now_.instant.tick ? stampBefore_ : now_.instant.stamp, isLast);
    acquire();
  }

  /// One that came back with no new stamp, and without calling traced code, may have no notice.
  void passUntracedCall(uint64_t tick) {
    moveTo(tick);
    release(now_.instant.stamp, false);
    acquire();
  }

  void takeAccess(const Record &record) {
    const Site &site = *record.site;
    if (site.kind > SiteKind::Write)
      return;
    if (site.atomic)
      acquire();
    const std::span<const uint8_t> bytes = record.bytes();
    if (span_.overlaps(record.address, bytes.size()) && now_.instant < before_ &&
        (!wantedWrite_ || site.kind == SiteKind::Write)) {
      SavedAccess &access = accesses_.emplace_back(now_);
      access.address = record.address;
      access.bytes.assign(bytes.begin(), bytes.end());
      access.site = &site;
      access.uncertain = now_.instant.tick >= machine_->uncertainFrom();
      if (!wantedWrite_)
        addStack(access);
      prune(bytes.size());
    }
    if (site.atomic && site.kind == SiteKind::Write)
      release(now_.instant.stamp, false);
  }

  void addStack(SavedAccess &access) {
    const uint64_t end =
        std::min(entry_.epoch.endTick, before_.stream == entry_.epoch.stream ? before_.tick : UINT64_MAX);
    uint64_t &framesLeft = end - access.instant.tick <= kLastTicks ? framesForLast_ : framesForFirst_;
    if (framesLeft == 0)
      return;
    access.stack = std::make_shared<const CallStack>(calls_.stackAt(access.site->location));
    framesLeft -= std::min<uint64_t>(framesLeft, access.stack->frames.size());
  }

  void prune(uint64_t addedBytes) {
    valueBytes_ += addedBytes;
    if (wantedWrite_ && !(*wantedWrite_)(accesses_.back())) {
      accesses_.pop_back();
    } else if (wantedWrite_) {
      accesses_.erase(accesses_.begin(), accesses_.end() - 1);
    } else if (valueBytes_ > kFewValueBytes || accesses_.size() > thinAt_) {
      thin(accesses_, span_);
      valueBytes_ = 0;
      thinAt_ = std::max({kFewAccesses, 2 * accesses_.size(), static_cast<size_t>(span_.size / 4)});
    }
  }

  void acquire() { now_.acquiredIn = now_.instant.stamp; }

  void release(uint64_t stamp, bool byEnding) {
    for (auto access = accesses_.rbegin(); access != accesses_.rend() && access->releasedIn == kNoStamp; ++access) {
      access->releasedIn = stamp;
      access->releasedByEnding = byEnding;
    }
  }

  void markDone(uint64_t stamp, uint64_t beforeTick) {
    if (std::exchange(finishedUntil_, beforeTick) == beforeTick && beforeTick != replay::kNever)
      return;
    for (auto access = accesses_.rbegin(); access != accesses_.rend() && access->doneBy == kNoStamp; ++access)
      if (access->instant.tick < beforeTick)
        access->doneBy = stamp;
  }

  const Trace::Contents &contents_;
  const replay::EpochEntry &entry_;
  Span span_;
  Instant before_;
  const std::function<bool(const SavedAccess &)> *wantedWrite_;
  bool hasThreads_;
  std::span<const format::InterruptionDefinition> interruptions_;
  std::unique_ptr<replay::Machine> machine_;
  replay::CallTracker calls_;
  uint64_t framesForFirst_ = kFramesForFirst;
  uint64_t framesForLast_ = kFramesForLast;

  SavedAccess now_;        // the fields that the next saved access starts with
  uint64_t stampTick_ = 0; // at which the stamp last rose
  uint64_t stampBefore_;   // what it was until that tick
  uint64_t finishedUntil_ = 0;
  std::vector<SavedAccess> accesses_;
  size_t thinAt_ = kFewAccesses;
  uint64_t valueBytes_ = 0;
};

} // namespace

SavedAccesses collectAccesses(const Timeline &timeline, const Stretch &stretch, const Span &span) {
  return AccessCollector(timeline, stretch, span, nullptr).run();
}

SavedAccesses collectLastWrite(const Timeline &timeline, const Stretch &stretch, const Span &span,
                               const std::function<bool(const SavedAccess &)> &wanted) {
  return AccessCollector(timeline, stretch, span, &wanted).run();
}

} // namespace memreel::query
