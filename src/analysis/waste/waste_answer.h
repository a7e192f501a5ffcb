// What `memreel waste` prints.
#pragma once

#include "analysis/finding.h"
#include "analysis/waste/waste.h"

namespace memreel::analysis {

/// What was seen, and what to try.
std::string wasteRowText(WasteKind kind, const WasteRow &row);
std::string wasteText(const WasteResult &result, size_t top);
Json wasteJson(const WasteResult &result, size_t top);

} // namespace memreel::analysis
