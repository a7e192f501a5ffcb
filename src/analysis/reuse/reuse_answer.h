// What `memreel reuse` prints.
#pragma once

#include "analysis/finding.h"
#include "analysis/reuse/reuse.h"

namespace memreel::analysis {

std::vector<Finding> reuseFindings(const ReuseResult &result);
std::string reuseText(const ReuseResult &result, size_t top);
Json reuseJson(const ReuseResult &result, size_t top);

} // namespace memreel::analysis
