// Follows a value back to what made it, and names what it passed on the way.
#pragma once

#include "query/location.h"
#include "query/origin/misuse.h"

namespace memreel::query {

struct TrailOptions {
  /// Which input to follow, from 1, at each hop that has a choice.
  std::vector<size_t> choices;
  /// The most hops. Without it, a loop is followed for a few seconds' work.
  std::optional<uint64_t> limit;
  /// Where no choice is given, an address that was computed is followed to the part that looks wrong.
  bool isBadPointer = false;
};

/// Throws Error if a choice names no input.
Trail followTrail(BackwardSlicer &slicer, MisuseFinder &misuses, const names::Names &names, SliceNode first,
                  const TrailOptions &options);

/// The trail of what a place held at a position, or at the end.
Trail findOrigin(BackwardSlicer &slicer, const names::Names &names, const Location &location,
                 std::optional<Position> at, const TrailOptions &options);

} // namespace memreel::query
