#include "scan/thread_order.h"

#include "scan/walker.h"

#include <queue>

namespace memreel::scan {
namespace {

/// A few seconds in all.
constexpr uint64_t kMostWork = uint64_t{1} << 30;
constexpr uint64_t kWorkPerEntry = 8;
constexpr size_t kMostKeptEntries = 4U << 20;
/// Of the events before the first access, so many say which locks it holds. Barriers and teams need all theirs.
constexpr size_t kRecentEntries = 1024;

/// The events of one epoch that are yet to be seen.
struct Pending {
  const ScopedEpoch *epoch;
  std::shared_ptr<const SyncLog> log; // null until the epoch's turn
  size_t next = 0;
  size_t firstRecent = 0;

  Instant at(size_t index) const { return {log->entries[index].stamp, epoch->start.stream, log->entries[index].tick}; }
  Instant instant() const { return log ? at(next) : epoch->start; }
  bool operator<(const Pending &other) const { return other.instant() < instant(); }

  bool skipToNeeded() {
    while (next < firstRecent && !log->entries[next].event.isStructure())
      ++next;
    return next < log->entries.size();
  }
};

size_t entriesBefore(const SyncLog &log, uint32_t stream, Instant limit) {
  return std::ranges::partition_point(
             log.entries,
             [&](const SyncLog::Entry &entry) { return Instant{entry.stamp, stream, entry.tick} < limit; }) -
         log.entries.begin();
}

} // namespace

class ThreadOrder::Search {
public:
  Search(ThreadOrder &owner, Instant first, Instant second)
      : owner_(owner), contents_(owner.timeline_.trace().contents()), first_(first), second_(second),
        source_(contents_.stream(first.stream)), target_(contents_.stream(second.stream)),
        epochs_(owner.timeline_.epochsOf(target_.process, second.next())), clocks_(owner.timeline_.trace()) {
    clocks_.followOnly(nullptr);
    for (const ScopedEpoch &epoch : epochs_)
      if (!(epoch.end < first) && contents_.stream(epoch.start.stream).process == target_.process)
        pending_.push({&epoch, nullptr});
  }

  Order run(Order enough) {
    while (!pending_.empty() && pending_.top().instant() < second_.next()) {
      Pending now = pending_.top();
      pending_.pop();
      if (!now.log && !open(now))
        return std::max(found(), Order::PerhapsOrdered);
      const Stream &stream = contents_.stream(now.epoch->start.stream);
      const Instant limit = std::min(second_.next(), pending_.empty() ? kEnd : pending_.top().instant().next());
      for (; now.skipToNeeded() && now.instant() < limit; ++now.next) {
        if (!(now.instant() < first_))
          startFollowing();
        clocks_.see(stream, now.log->entries[now.next].event);
        owner_.work_ += kWorkPerEntry;
        if (stream.thread == target_.thread && isFollowing_ && found() >= enough)
          return found();
      }
      if (now.skipToNeeded())
        pending_.push(std::move(now));
    }
    return std::max(found(), isComplete_ ? Order::Unordered : Order::PerhapsOrdered);
  }

private:
  bool open(Pending &epoch) {
    epoch.log = owner_.logOf(epoch.epoch->epoch);
    if (!epoch.log)
      return false;
    isComplete_ &= epoch.log->isComplete;
    const size_t earlier = entriesBefore(*epoch.log, epoch.epoch->start.stream, first_);
    epoch.firstRecent = earlier - std::min(earlier, kRecentEntries);
    owner_.work_ += epoch.firstRecent;
    return true;
  }

  void startFollowing() {
    if (!std::exchange(isFollowing_, true))
      clocks_.followOnly(&source_);
  }

  Order found() { return isFollowing_ ? clocks_.clockOf(target_).follows(clocks_.timeOf(source_)) : Order::Unordered; }

  ThreadOrder &owner_;
  const Trace::Contents &contents_;
  Instant first_;
  Instant second_;
  const Stream &source_;
  const Stream &target_;
  std::vector<ScopedEpoch> epochs_;
  std::priority_queue<Pending> pending_;
  HappensBefore clocks_;
  bool isFollowing_ = false;
  bool isComplete_ = true;
};

Order ThreadOrder::between(Instant first, Instant second, Order enough) {
  const Stream &source = timeline_.trace().contents().stream(first.stream);
  const Stream &target = timeline_.trace().contents().stream(second.stream);
  if (!(first < second))
    return Order::Unordered;
  if (source.thread == target.thread)
    return Order::Ordered;
  if (source.process != target.process || work_ > kMostWork)
    return Order::PerhapsOrdered;
  const auto [known, isNew] =
      answers_.try_emplace({first.stream, nextEventTick(first), second.stream, nextEventTick(second.next()), enough});
  if (isNew)
    known->second = Search(*this, first, second).run(enough);
  if (known->second == Order::Unordered && !timeline_.holes(target.process, first, second).empty())
    return Order::PerhapsOrdered;
  return known->second;
}

uint64_t ThreadOrder::nextEventTick(Instant instant) {
  const Trace &trace = timeline_.trace();
  const replay::EpochEntry *entry = fromEpochAt(trace, instant.position()).front();
  const std::shared_ptr<const SyncLog> log = logOf(entry - trace.contents().index().epochs.data());
  if (!log || !log->isComplete)
    return instant.tick;
  const size_t earlier = entriesBefore(*log, instant.stream, instant);
  return earlier < log->entries.size() ? log->entries[earlier].tick : entry->epoch.endTick;
}

std::shared_ptr<const SyncLog> ThreadOrder::logOf(size_t epoch) {
  if (const auto known = logs_.find(epoch); known != logs_.end())
    return known->second;
  if (work_ > kMostWork)
    return nullptr;
  const Trace &trace = timeline_.trace();
  if (!replayer_)
    replayer_.emplace(trace, synchronisationSieve()).markDoubtsLate();
  auto log = std::make_shared<const SyncLog>(readSyncLog(*replayer_, epoch));
  work_ += trace.epochs()[epoch].endTick - trace.epochs()[epoch].firstTick + kWorkPerEntry * log->entries.size();
  keptEntries_ += log->entries.size();
  if (keptEntries_ > kMostKeptEntries) {
    logs_.clear();
    keptEntries_ = log->entries.size();
  }
  return logs_[epoch] = std::move(log);
}

} // namespace memreel::scan
