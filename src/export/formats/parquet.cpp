// A folder of Parquet tables: the accesses, and the sites, stacks, objects and blocks that they refer to. See parquet/
// for the parts.
#include "export/parquet/access_table.h"
#include "export/parquet/dataset_folder.h"
#include "export/parquet/lookup_tables.h"
#include "output/json.h"

#include <fmt/core.h>

namespace memreel::exporting {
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

Json filtersJson(const scan::FilterOptions &filters) {
  if (filters.selectsAll())
    return {};
  Json addresses = filters.locations;
  for (const scan::AddressRange &range : filters.addresses)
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

std::string describeDataset(const Trace &trace, const Request &request) {
  return output::toText({
      {"schema_version", kSchemaVersion},
      {"trace", fingerprintOf(trace)},
      {"command", trace.recording().command},
      {"gaps", trace.gaps()},
      {"shards", request.shard.count},
      {"filters", filtersJson(request.givenFilters)},
      {"after_cache", request.cache ? Json(cacheOptionsOf(*request.cache)) : Json()},
  });
}

void writeParquet(Job &job) {
  const Request &request = job.request;
  DatasetFolder folder(*request.output, request.shard, describeDataset(job.trace, request));
  Source source(job, {.instructions = true});
  const names::Names names(job.trace);
  if (folder.needsLookupTables()) {
    writeSites(job.trace, folder.sitesPath());
    writeObjects(names, folder.objectsPath());
    writeBlocks(names, folder.blocksPath());
  }

  StackTable stacks;
  std::vector<std::unique_ptr<AccessTable>> tables(source.workers());
  source.forEachPart([&](Source::Part &part) {
    std::unique_ptr<AccessTable> &table = tables[part.worker()];
    if (!table)
      table = std::make_unique<AccessTable>(names, request, stacks);
    table->write(part, [&](size_t file) { return folder.partPath(part.index(), file); });
  });
  stacks.write(folder.stacksPath());
  if (!folder.hasParts())
    AccessTable::writeEmpty(folder.partPath(0, 0));

  Totals &totals = job.totals;
  const Json summary = {{"rows", totals.reads + totals.writes}, {"failed_epochs", totals.failedEpochs}};
  totals.bytes = folder.publish(output::toText(summary));
}

} // namespace

extern const Format kParquet{.name = "parquet", .write = writeParquet, .isFolder = true, .marksUncertain = true};

} // namespace memreel::exporting
