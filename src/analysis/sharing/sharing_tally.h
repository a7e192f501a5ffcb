// Adds up the conflicts of many cache lines, by context and by pair of places.
#pragma once

#include "analysis/sharing/line_uses.h"
#include "analysis/sharing/sharing.h"

#include <map>
#include <set>

namespace memreel::analysis {

struct LinePlace {
  uint32_t process = 0;
  uint64_t address = 0;
};

class SharingTally {
public:
  SharingTally(Run &run, const SharingOptions &options) : run_(run), options_(options) {}

  void add(LinePlace line, const std::vector<Conflict> &conflicts);
  /// Fills in the total, the rows and the pairs.
  void fill(SharingResult &result, const Grouping &grouping) const;

private:
  struct Pair {
    uint64_t possibleTransfers = 0;
    uint64_t seenTransfers = 0;
    uint64_t cacheLines = 0;
    uint64_t lastLine = 0; // counts calls of `add`
    std::set<uint32_t> threads;
    LinePlace busiestLine;
    Conflict busiest;
  };

  /// Equal for expressions with the same line of code and the same field.
  uint32_t placeOf(uint32_t expression);
  SharingSide sideOf(const Party &party, LinePlace line) const;
  SharingPair describe(const Pair &pair) const;

  Run &run_;
  SharingOptions options_;
  uint64_t lines_ = 0;
  std::vector<SharingCounts> byContext_;
  std::vector<uint32_t> places_; // by expression; zero if not yet known
  std::map<std::string, uint32_t> placesByKey_;
  std::map<std::tuple<uint32_t, uint32_t, bool>, Pair> pairs_;
};

/// For a false conflict. The parties are those of the sides.
SharingCure cureFor(const std::array<SharingSide, 2> &sides, const std::array<Party, 2> &parties, uint32_t lineBytes);

} // namespace memreel::analysis
