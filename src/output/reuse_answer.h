// What `memreel reuse` prints.
#pragma once

#include "analysis/reuse/reuse.h"
#include "output/finding.h"

namespace memreel::output {

std::vector<Finding> reuseFindings(const analysis::ReuseResult &result);
std::string reuseText(const analysis::ReuseResult &result, size_t top);
Json reuseJson(const analysis::ReuseResult &result, size_t top);

} // namespace memreel::output
