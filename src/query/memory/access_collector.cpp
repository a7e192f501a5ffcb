#include "query/memory/access_collector.h"

#include "scan/walker.h"

#include <algorithm>

namespace memreel::query {
namespace {

using scan::Event;
using scan::SiteTest;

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

/// Keeps what AccessCollector::significant promises.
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

scan::Sieve sieveFor(bool hasThreads) {
  return {[hasThreads](const replay::ReplaySite &site) {
    if (hasThreads && (site.atomic || site.callsUntraced))
      return SiteTest{SiteTest::Keep};
    return SiteTest{site.kind <= SiteKind::Write ? SiteTest::KeepIfWatched : SiteTest::Drop};
  }};
}

/// Adds each access to a list, and fills in its order against other threads as the walk passes later releases.
class EpochWatch {
public:
  /// Called after each access has been added, to remove what need not be kept.
  using Prune = std::function<void(SavedAccesses &found, const scan::Walker &walker)>;

  EpochWatch(const scan::Replayer &replayer, const SearchedEpoch &epoch, bool hasThreads)
      : epoch_(epoch), hasThreads_(hasThreads), walker_(replayer, epoch.epoch, {epoch.span.address, epoch.span.last()}),
        stamp_(epoch.start.stamp), acquiredIn_(stamp_), stampBefore_(stamp_) {}

  SavedAccesses run(const Prune &prune) {
    if (epoch_.before.stream == epoch_.start.stream)
      walker_.pauseAt(epoch_.before.tick);
    for (Event event; (event = walker_.advance()) != Event::EpochEnd && event != Event::End;) {
      if (event == Event::Tick)
        takeTick(prune);
      else if (event == Event::Stamp)
        takeStamp();
      else if (event != Event::Pause)
        passUntracedCode();
      // Beyond the limit, all that is left to learn is how the last accesses are ordered.
      if (!(walker_.instant() < epoch_.before) &&
          (!hasThreads_ || found_.list.empty() || found_.list.back().doneBy != kNoStamp))
        return std::move(found_);
    }
    endEpoch();
    return std::move(found_);
  }

private:
  void takeTick(const Prune &prune) {
    const replay::ReplaySite &site = walker_.takeTick();
    passCheckpoint(walker_.instant().tick);
    if (site.callsUntraced)
      release(stamp_, false);
    // A call that came back with no new stamp, and without calling traced code, has no event of its own.
    if (site.callsUntraced && site.kind == SiteKind::Other)
      acquiredIn_ = stamp_;
    if (site.kind > SiteKind::Write)
      return;
    if (site.atomic)
      acquiredIn_ = stamp_;
    const Access &access = walker_.access();
    const Instant now = walker_.instant();
    if (epoch_.span.overlaps(access.address, access.value.size()) && now < epoch_.before && !(now < epoch_.from)) {
      found_.list.push_back({.instant = now,
                             .address = access.address + epoch_.shift,
                             .shift = epoch_.shift,
                             .bytes = {access.value.begin(), access.value.end()},
                             .site = &site,
                             .stream = &walker_.stream(),
                             .uncertain = access.uncertain,
                             .stack = nullptr,
                             .acquiredIn = acquiredIn_});
      prune(found_, walker_);
    }
    if (site.atomic && site.kind == SiteKind::Write)
      release(stamp_, false);
  }

  void takeStamp() {
    const Instant now = walker_.instant();
    if (now.stamp <= stamp_)
      return;
    passCheckpoint(now.tick - 1);
    if (std::exchange(stampTick_, now.tick) != now.tick)
      stampBefore_ = stamp_;
    stamp_ = now.stamp;
    markDone(stamp_, replay::kNever);
  }

  /// A thread takes a stamp at a checkpoint in a loop, unless its own is still the newest.
  void passCheckpoint(uint64_t tick) {
    const uint64_t checked = walker_.checkedUntil();
    if (checked <= tick && stampTick_ < checked && checked < epoch_.end.tick &&
        std::exchange(lastCheckpoint_, checked) != checked)
      markDone(stamp_, checked);
  }

  /// Untraced code has run, and the stamp for what it acquired has come already.
  void passUntracedCode() {
    const uint64_t tick = walker_.instant().tick;
    release(stampTick_ == tick ? stampBefore_ : stamp_, epoch_.endsStream && tick == epoch_.end.tick);
    acquiredIn_ = stamp_;
  }

  void endEpoch() {
    passCheckpoint(epoch_.end.tick);
    if (walker_.failure()) {
      found_.failure = walker_.failure()->sentence;
      return;
    }
    found_.lastStamp = stamp_;
    if (!epoch_.endsStream)
      markDone(epoch_.end.stamp, replay::kNever);
    else if (walker_.stream().ending == Ending::Settled)
      release(stamp_, true);
  }

  void release(uint64_t stamp, bool byEnding) {
    std::vector<SavedAccess> &list = found_.list;
    for (auto access = list.rbegin(); access != list.rend() && access->releasedIn == kNoStamp; ++access) {
      access->releasedIn = stamp;
      access->releasedByEnding = byEnding;
    }
    if (found_.latestReleaseLeftOut == kNoStamp)
      found_.latestReleaseLeftOut = stamp;
  }

  void markDone(uint64_t stamp, uint64_t beforeTick) {
    std::vector<SavedAccess> &list = found_.list;
    for (auto access = list.rbegin(); access != list.rend() && access->doneBy == kNoStamp; ++access)
      if (access->instant.tick < beforeTick)
        access->doneBy = stamp;
  }

  const SearchedEpoch &epoch_;
  bool hasThreads_;
  scan::Walker walker_;
  SavedAccesses found_;
  uint64_t stamp_;
  uint64_t acquiredIn_;
  uint64_t stampTick_ = 0; // at which the stamp last rose
  uint64_t stampBefore_;   // what the stamp was until that tick
  uint64_t lastCheckpoint_ = 0;
};

} // namespace

AccessCollector::AccessCollector(const scan::Timeline &timeline)
    : hasThreads_(timeline.hasThreads()), replayer_(timeline.trace(), sieveFor(hasThreads_)) {}

SavedAccesses AccessCollector::significant(const SearchedEpoch &epoch) const {
  const Span asked{epoch.span.process, epoch.span.address + epoch.shift, epoch.span.size};
  const uint64_t endTick =
      std::min(epoch.end.tick, epoch.before.stream == epoch.end.stream ? epoch.before.tick : UINT64_MAX);
  uint64_t framesForFirst = kFramesForFirst;
  uint64_t framesForLast = kFramesForLast;
  uint64_t valueBytes = 0;
  size_t thinAt = kFewAccesses;
  return EpochWatch(replayer_, epoch, hasThreads_).run([&](SavedAccesses &found, const scan::Walker &walker) {
    SavedAccess &access = found.list.back();
    if (uint64_t &framesLeft = endTick - access.instant.tick <= kLastTicks ? framesForLast : framesForFirst) {
      access.stack = std::make_shared<const CallStack>(walker.callStack());
      framesLeft -= std::min<uint64_t>(framesLeft, access.stack->frames.size());
    }
    valueBytes += access.bytes.size();
    if (valueBytes > kFewValueBytes || found.list.size() > thinAt) {
      thin(found.list, asked);
      valueBytes = 0;
      thinAt = std::max({kFewAccesses, 2 * found.list.size(), static_cast<size_t>(asked.size / 4)});
    }
  });
}

SavedAccesses AccessCollector::lastWrite(const SearchedEpoch &epoch, const WriteTest &wanted) const {
  return EpochWatch(replayer_, epoch, hasThreads_).run([&](SavedAccesses &found, const scan::Walker &) {
    if (found.list.back().isWrite() && wanted(found.list.back()))
      found.list.erase(found.list.begin(), found.list.end() - 1);
    else
      found.list.pop_back();
  });
}

SavedAccesses AccessCollector::latest(const SearchedEpoch &epoch, uint64_t weight) const {
  uint64_t total = 0;
  return EpochWatch(replayer_, epoch, hasThreads_).run([&](SavedAccesses &found, const scan::Walker &) {
    total += weightOf(found.list.back());
    if (total <= 2 * weight)
      return;
    auto kept = found.list.begin();
    for (; total > weight && kept + 1 != found.list.end(); total -= weightOf(*kept++))
      if (kept->isWrite())
        found.latestReleaseLeftOut = std::max(found.latestReleaseLeftOut, kept->releasedIn);
    found.completeFrom = kept->instant;
    found.list.erase(found.list.begin(), kept);
  });
}

} // namespace memreel::query
