// The events of one epoch that happens-before is made of, as a SyncTracker gives them.
#pragma once

#include "scan/happens_before.h"
#include "scan/replayer.h"

namespace memreel::scan {

struct SyncLog {
  struct Entry {
    uint64_t stamp;
    uint64_t tick;
    SyncEvent event;
  };
  std::vector<Entry> entries;
  bool isComplete = true; // or else the epoch failed, or had too many to keep
};

/// For the replayer that readSyncLog takes.
Sieve synchronisationSieve();
/// `epoch` is an index in Trace::epochs.
SyncLog readSyncLog(const Replayer &replayer, size_t epoch);

} // namespace memreel::scan
