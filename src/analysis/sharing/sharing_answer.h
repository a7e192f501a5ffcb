// What `memreel sharing` prints.
#pragma once

#include "analysis/finding.h"
#include "analysis/sharing/sharing.h"

namespace memreel::analysis {

/// What was seen, and what to try.
std::string sharingPairText(const SharingPair &pair, const SharingResult &result);
std::string sharingText(const SharingResult &result, size_t top);
Json sharingJson(const SharingResult &result, size_t top);

} // namespace memreel::analysis
