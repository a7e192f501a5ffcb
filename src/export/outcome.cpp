#include "export/outcome.h"

#include "cli/commands.h"
#include "cli/console.h"
#include "output/json.h"
#include "output/text.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

namespace memreel::cli {
namespace {

using output::counted;

std::string summaryText(const ExportRequest &request, const ExportTotals &totals, uint64_t bytes) {
  std::string what = counted(totals.accesses, "access", "accesses");
  if (request.cache)
    what = fmt::format("{} and {}, from {},", counted(totals.reads, "miss", "misses"),
                       counted(totals.writes, "write-back"), what);
  else if (totals.blocks)
    what = "a profile of " + counted(*totals.blocks, "heap block");
  else if (request.format == ExportFormat::Callgrind)
    what = "a profile of " + what;
  std::string text =
      fmt::format("Wrote {} to {} ({})\n", what, output::printable(*request.output), output::byteSize(bytes));
  return request.cache ? text + fmt::format("The cache was {}\n", cacheOptionsOf(*request.cache)) : text;
}

output::Json summaryJson(const ExportRequest &request, const Trace &trace, const ExportTotals &totals, uint64_t bytes) {
  output::Json json = {
      {"format", nameOf(request.format)},
      {"output", *request.output},
      {"bytes", bytes},
      {"complete", trace.gaps().empty() && totals.failedEpochs == 0},
      {"shard", request.shard.number},
      {"shards", request.shard.count},
      {"accesses", totals.accesses},
      {"uncertain", totals.uncertain},
      {"blocks", output::orNull(totals.blocks)},
      {"after_cache", nullptr},
  };
  if (request.cache)
    json["after_cache"] = {
        {"misses", totals.reads}, {"write_backs", totals.writes}, {"options", cacheOptionsOf(*request.cache)}};
  return json;
}

} // namespace

ExportTotals &ExportTotals::operator+=(const ExportTotals &other) {
  accesses += other.accesses;
  uncertain += other.uncertain;
  reads += other.reads;
  writes += other.writes;
  failedEpochs += other.failedEpochs;
  lowestProcess = std::min(lowestProcess, other.lowestProcess);
  highestProcess = std::max(highestProcess, other.highestProcess);
  return *this;
}

bool showsProgress(const ExportRequest &request) {
  struct stat status{};
  return request.output || (fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode));
}

void noteFailure(const ExportRequest &request, const std::string &failure, ExportTotals &totals) {
  if (!request.skipDamaged)
    throw Error(failure + ", or export what is intact with --skip-damaged");
  warn(failure);
  ++totals.failedEpochs;
}

int concludeExport(const ExportRequest &request, const Trace &trace, const ExportTotals &totals, uint64_t bytes) {
  if (totals.uncertain != 0 && request.format != ExportFormat::Parquet)
    warn(fmt::format("this format cannot mark the {} that may not have happened; `memreel dump` marks them",
                     counted(totals.uncertain, "access", "accesses")));
  // A shard may well be empty while others are not.
  const bool foundNothing = totals.blocks.value_or(totals.accesses) == 0 && request.shard.isWhole();
  if (const char *what = totals.blocks ? "allocation" : "access"; foundNothing && request.filters.selectsAll())
    say(fmt::format("the trace holds no {}, so the export is empty; see `memreel info`", what));
  else if (foundNothing)
    say(fmt::format("no {} passes the filters, so the export is empty; try fewer of them", what));
  if (request.output)
    print(request.reading.json ? output::toText(summaryJson(request, trace, totals, bytes))
                               : summaryText(request, totals, bytes));
  return foundNothing || totals.failedEpochs != 0 ? kNegativeAnswer : 0;
}

} // namespace memreel::cli
