// The state that the two ways of comparing a pair of streams share.
#pragma once

#include "query/diff/address_pairing.h"
#include "query/diff/skips.h"

namespace memreel::query {

struct Comparer {
  Comparer(Runs itsRuns, const DiffOptions &itsOptions)
      : runs(itsRuns), options(itsOptions), addresses(itsRuns), skips(itsOptions.skips, comparison.skipped) {}

  const Trace &trace(size_t run) const { return runs[run]->trace(); }
  RunView &view(size_t run) { return addresses.view(run); }
  /// Compares the accesses that the views have just taken, by address, size and value.
  std::optional<Difference> compareAccesses();

  Runs runs;
  const DiffOptions &options;
  Comparison comparison;
  AddressPairing addresses;
  Skips skips;
};

using Ticks = std::array<uint64_t, 2>;

/// Compares tick by tick at the speed of compiled replay, from where the views stand. In first_difference.cpp.
std::optional<Difference> findFirstDifference(Comparer &comparer);

// These interpret both streams from the given ticks on, and so see branches. After a branch that differs, they go on
// where the paths meet again. In side_by_side.cpp.
/// The first difference that no skip hides.
std::optional<Difference> findFirstDifferenceSideBySide(Comparer &comparer, Ticks from);
/// Adds each line whose branch, address or length differs to the comparison.
void listDependentLines(Comparer &comparer, Ticks from);

} // namespace memreel::query
