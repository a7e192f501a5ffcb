// Takes the arguments of `memreel export --format parquet`, which runs it.
#include "cli/commands.h"
#include "export/parquet/access_table.h"
#include "export/parquet/dataset_folder.h"
#include "export/parquet/lookup_tables.h"
#include "output/json.h"

#include <fmt/core.h>
#include <thread>

namespace memreel::cli {
namespace {

using output::Json;

constexpr int kSchemaVersion = 1;

/// Tells one recording from another, wherever its file is.
std::string fingerprintOf(const Trace &trace) {
  std::string text = std::to_string(trace.recording().fileBytes);
  for (const Process &process : trace.processes())
    text += fmt::format(" {}", process.pid);
  for (const Epoch &epoch : trace.epochs())
    text += fmt::format(" {}:{}", epoch.stream, epoch.endTick);
  return fmt::format("{:016x}", idOf(text));
}

Json filtersJson(const query::FilterOptions &filters) {
  if (filters.selectsAll())
    return {};
  Json addresses = filters.locations;
  for (const query::AddressRange &range : filters.addresses)
    addresses.push_back(fmt::format("{:#x}:{}", range.first, range.last - range.first + 1));
  return {
      {"thread", filters.threads},
      {"pid", filters.pids},
      {"function", filters.functions},
      {"file", filters.files},
      {"address", addresses},
      {"reads", filters.reads},
      {"writes", filters.writes},
      {"from", output::orNull(filters.from)},
      {"to", output::orNull(filters.to)},
  };
}

std::string describeDataset(const Trace &trace, const ExportRequest &request) {
  return output::toText({
      {"schema_version", kSchemaVersion},
      {"trace", fingerprintOf(trace)},
      {"command", trace.recording().command},
      {"gaps", trace.gaps()},
      {"shards", request.shard.count},
      {"filters", filtersJson(request.filters)},
      {"after_cache", request.cache ? Json(cacheOptionsOf(*request.cache)) : Json()},
  });
}

void writeAccesses(ExportSource &source, const names::Names &names, const ExportRequest &request,
                   const DatasetFolder &folder) {
  std::mutex mutex;
  std::map<std::thread::id, AccessTable> tables;
  const auto tableOfThread = [&]() -> AccessTable & {
    const std::scoped_lock lock(mutex);
    return tables.try_emplace(std::this_thread::get_id(), names, request).first->second;
  };
  source.forEachPart([&](size_t index, ExportSource::Part &part) {
    tableOfThread().write(part, [&](size_t file) { return folder.partPath(index, file); });
  });
  if (!folder.hasParts())
    AccessTable::writeEmpty(folder.partPath(0, 0));
}

int run(Arguments &arguments) {
  ExportRequest request = parseExport(arguments);
  if (request.format != ExportFormat::Parquet)
    throw Error("this program only writes Parquet; run `memreel export` instead");
  const Trace trace = openTrace(request.reading);
  DatasetFolder folder(*request.output, request.shard, describeDataset(trace, request));
  request.filters = resolveFilters(trace, request.reading, request.filters);
  ExportSource source(trace, request, ExportSource::Order::Any);
  const names::Names names(trace);
  if (folder.needsLookupTables()) {
    writeSites(trace, folder.sitesPath());
    writeObjects(names, folder.objectsPath());
  }
  writeAccesses(source, names, request, folder);

  const ExportTotals &totals = source.totals();
  const Json summary = {{"rows", totals.reads + totals.writes}, {"failed_epochs", totals.failedEpochs}};
  return concludeExport(request, trace, totals, folder.publish(output::toText(summary)));
}

} // namespace
} // namespace memreel::cli

int main(int argc, char **argv) {
  using namespace memreel::cli;
  try {
    Arguments arguments("export", kExportSummary, {argv + std::min(argc, 1), argv + argc});
    return run(arguments);
  } catch (const std::bad_alloc &) {
    say("out of memory; free some, or use fewer threads with -j");
  } catch (const std::exception &error) {
    say(error.what());
  }
  return kBadInput;
}
