// Each writes one kind of export to the end, but leaves it to the caller to finish the destination.
#pragma once

#include "export/destination.h"
#include "export/outcome.h"

namespace memreel::cli {

/// din, lackey, ramulator2 or dramsim3.
ExportTotals exportForSimulator(const Trace &trace, const ExportRequest &request, Destination &destination);
ExportTotals exportCallgrind(const Trace &trace, const ExportRequest &request, Destination &destination);
ExportTotals exportDhat(const Trace &trace, const ExportRequest &request, Destination &destination);

/// Becomes the program that writes Parquet, which takes the same arguments. Throws Error if that cannot run.
[[noreturn]] void becomeParquetWriter(const std::vector<std::string> &arguments);

} // namespace memreel::cli
