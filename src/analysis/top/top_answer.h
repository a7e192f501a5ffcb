// What `memreel top` prints.
#pragma once

#include "analysis/top/top.h"
#include "analysis/wording.h"

namespace memreel::analysis {

/// "stride 8", "stride 8 (60%), irregular (40%)", or "-" if there were too few accesses to tell.
std::string patternText(const TopCounts &counts);
std::string topText(const TopResult &result, size_t top);
Json topJson(const TopResult &result, size_t top);

} // namespace memreel::analysis
