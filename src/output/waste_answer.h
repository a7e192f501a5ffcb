// What `memreel waste` prints.
#pragma once

#include "analysis/waste/waste.h"
#include "output/finding.h"

namespace memreel::output {

/// What was seen, and what to try.
std::string wasteRowText(analysis::WasteKind kind, const analysis::WasteRow &row);
std::string wasteText(const analysis::WasteResult &result, size_t top);
Json wasteJson(const analysis::WasteResult &result, size_t top);

} // namespace memreel::output
