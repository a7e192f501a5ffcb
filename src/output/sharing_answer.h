// What `memreel sharing` prints.
#pragma once

#include "analysis/sharing/sharing.h"
#include "output/finding.h"

namespace memreel::output {

/// What was seen, and what to try.
std::string sharingPairText(const analysis::SharingPair &pair, const analysis::SharingResult &result);
std::string sharingText(const analysis::SharingResult &result, size_t top);
Json sharingJson(const analysis::SharingResult &result, size_t top);

} // namespace memreel::output
