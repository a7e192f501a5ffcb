// Which heap block of one run stands for which of the other.
//
// Scheduling and branches change the order of allocation, so two blocks of one site are paired when they are first met
// together. A block is known by its site and its serial number there. Neighbouring blocks nearly always have partners
// at the same distance in serial numbers, so a pair usually takes two bits.
#pragma once

#include "names/objects.h"
#include "support/hash.h"

#include <tsl/robin_map.h>

namespace memreel::query {

class BlockPairing {
public:
  /// Whether they are partners, which they become if neither has one. They must come from the same site.
  bool pair(const names::Object &one, const names::Object &other);

private:
  /// The blocks of one site in one run, by serial number.
  struct SiteBlocks {
    std::vector<bool> isPaired;
    // Only in the first run: how far the partner's serial number lies from the block's own.
    std::vector<std::optional<int64_t>> usualDistances; // for each page of serial numbers
    tsl::robin_map<uint64_t, int64_t, support::NumberHash> otherDistances;
  };

  SiteBlocks &siteOf(size_t run, const names::Object &block);

  std::array<std::vector<SiteBlocks>, 2> sites_; // by Declaration::id
};

} // namespace memreel::query
