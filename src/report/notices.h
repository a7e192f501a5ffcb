// Sentences that say what a report lacks, and what to do about it.
#pragma once

#include "report/results.h"

namespace memreel::cli {

std::vector<std::string> noticesOf(AnalysisRun &run, const Results &results);

} // namespace memreel::cli
