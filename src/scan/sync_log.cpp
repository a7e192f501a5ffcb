#include "scan/sync_log.h"

#include "scan/sync_tracker.h"

namespace memreel::scan {
namespace {

constexpr size_t kMostEntries = 4U << 20;

} // namespace

Sieve synchronisationSieve() {
  return {[](const replay::ReplaySite &site) {
    return SiteTest{SyncTracker::needs(site) ? SiteTest::Keep : SiteTest::Drop};
  }};
}

SyncLog readSyncLog(const Replayer &replayer, size_t epoch) {
  SyncLog log;
  const auto add = [&log](const SyncEvent &event, Instant instant) {
    // Of the millions from a comparison that qsort calls, the last says all.
    if (event.kind == SyncEvent::Returned && !log.entries.empty() &&
        log.entries.back().event.kind == SyncEvent::Returned && log.entries.back().stamp == instant.stamp)
      log.entries.pop_back();
    log.entries.push_back({instant.stamp, instant.tick, event});
  };
  SyncTracker tracker(replayer.trace(), add, replayer.trace().epochs()[epoch].index == 0);
  Walker walker(replayer, epoch);
  for (Event event; log.isComplete && (event = walker.advance()) != Event::End;) {
    if (event == Event::Tick)
      tracker.takeTick(walker, walker.takeRecord());
    else
      tracker.takeEvent(walker, event);
    log.isComplete = log.entries.size() < kMostEntries && !(event == Event::EpochEnd && walker.failure());
  }
  return log;
}

} // namespace memreel::scan
