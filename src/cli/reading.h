// What the commands that read a trace have in common.
#pragma once

#include "cli/arguments.h"
#include "query/census.h"
#include "scan/filter.h"

namespace memreel::cli {

struct ReadingOptions {
  std::string path;
  bool json = false;
  unsigned jobs = 0;
};

void addReadingOptions(Arguments &arguments, ReadingOptions &options);
void addFilters(Arguments &arguments, scan::FilterOptions &filters);

/// Warns of each gap in the trace.
Trace openTrace(const ReadingOptions &options);
/// The filters with each name of --address turned into its bytes. In locating.cpp.
scan::FilterOptions resolveFilters(const Trace &trace, const ReadingOptions &options, scan::FilterOptions filters);
/// Shows progress, and warns of each failure.
query::Census replayAll(const Trace &trace, const ReadingOptions &options);

} // namespace memreel::cli
