// What `memreel top` prints.
#pragma once

#include "analysis/top/top.h"
#include "output/table.h"

namespace memreel::output {

/// "stride 8", "stride 8 (60%), irregular (40%)", or "-" if there were too few accesses to tell.
std::string patternText(const analysis::TopCounts &counts);
std::string topText(const analysis::TopResult &result, size_t top);
Json topJson(const analysis::TopResult &result, size_t top);

} // namespace memreel::output
