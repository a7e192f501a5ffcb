// Sentences that say what a report lacks, and what to do about it.
#pragma once

#include "analysis/section.h"

namespace memreel::report {

std::vector<std::string> noticesOf(const analysis::Run &run, const analysis::Overview &overview);

} // namespace memreel::report
