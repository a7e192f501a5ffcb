// The second pass over a trace with races. It finds the earlier access of each, the locks that both threads held, and
// the names of the bytes.
#pragma once

#include "errors/error.h"
#include "errors/threads/access_history.h"
#include "names/names.h"
#include "scan/scan.h"

namespace memreel::errors {

/// What the first pass knows of the first race with a Key.
struct RaceSketch {
  size_t finding = 0; // its index in the collector
  scan::Instant later;
  uint64_t address = 0; // of the later access
  uint64_t size = 0;
  const replay::ReplaySite *site = nullptr; // a call, if it releases a block
  Conflict conflict;
};

/// Where each thread was started, by its number, as far as that is known.
using Spawns = std::unordered_map<uint32_t, Moment>;

/// The sketches are in the order of the trace. `options` are those of the first pass.
void addRaceDetails(const names::Names &names, scan::ScanOptions options, std::span<const RaceSketch> sketches,
                    const Spawns &spawns, std::vector<Finding> &findings);

} // namespace memreel::errors
