#include "cli/commands.h"
#include "export/formats.h"

namespace memreel::cli {
namespace {

int runExport(Arguments &arguments) {
  ExportRequest request = parseExport(arguments);
  if (request.format == ExportFormat::Parquet)
    becomeParquetWriter(arguments.words());

  const Trace trace = openTrace(request.reading);
  request.filters = resolveFilters(trace, request.reading, request.filters);
  Destination destination(request.output);
  const auto write = request.format == ExportFormat::Callgrind ? exportCallgrind
                     : request.format == ExportFormat::Dhat    ? exportDhat
                                                               : exportForSimulator;
  const ExportTotals totals = write(trace, request, destination);
  return concludeExport(request, trace, totals, destination.finish());
}

const Registration kCommand({"export", Group::Reading, 5, kExportSummary, runExport});

} // namespace
} // namespace memreel::cli
