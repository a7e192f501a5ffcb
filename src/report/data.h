// The JSON inside a page, which page/data.d.ts describes, and the JSON that the command prints.
#pragma once

#include "report/findings.h"

namespace memreel::cli {

/// Small enough to keep the page under 10 MB, whatever the trace. May coarsen the heat map.
std::string pageData(AnalysisRun &run, Results &results, const std::vector<Finding> &findings,
                     const AnalysisOptions &options);
std::string summaryJson(AnalysisRun &run, const Results &results, const std::vector<Finding> &findings,
                        const std::string &path, size_t bytes);

} // namespace memreel::cli
