// What `memreel overhead` prints: totals for each cause, and the `top` sites.
#pragma once

#include "scan/log_profile.h"

namespace memreel::output {

std::string logSourcesText(std::span<const scan::LogSource> sources, size_t top);
std::string logSourcesJson(std::span<const scan::LogSource> sources, size_t top);

} // namespace memreel::output
