// Pairs the rows of two profiles, though lines have moved between the two builds.
//
// A trace has no source text, and the old file is mostly gone. So the rows of each function are aligned in the order of
// their lines, as `diff` aligns two files, by the columns at which they have code.
#pragma once

#include "analysis/compare/profile.h"

namespace memreel::analysis {

/// Either may be null, for a row that only one trace has.
struct RowPair {
  const ProfileRow *before = nullptr;
  const ProfileRow *after = nullptr;
};

std::vector<RowPair> matchRows(const Profile &before, const Profile &after);

} // namespace memreel::analysis
