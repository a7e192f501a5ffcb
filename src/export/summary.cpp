// What an export says of itself when it ends.
#include "export/export.h"
#include "output/json.h"
#include "output/text.h"

#include <fmt/core.h>

namespace memreel::exporting {

std::string cacheOptionsOf(const analysis::HierarchyShape &shape) {
  const auto level = [](const analysis::CacheShape &each) {
    return fmt::format("{},{},{}", each.size, each.ways, each.line);
  };
  return fmt::format("--l1 {} --l2 {} --ll {} --cores {}", level(shape.l1), shape.l2 ? level(*shape.l2) : "none",
                     level(shape.ll), shape.cores);
}

std::string summaryText(const Request &request, const Totals &totals) {
  using output::counted;
  std::string what = counted(totals.accesses, "access", "accesses");
  if (request.cache)
    what = fmt::format("{} and {}, from {},", counted(totals.reads, "miss", "misses"),
                       counted(totals.writes, "write-back"), what);
  else if (request.format->isProfile)
    what = "a profile of " + (totals.blocks ? counted(*totals.blocks, "heap block") : what);
  std::string text =
      fmt::format("Wrote {} to {} ({})\n", what, output::printable(*request.output), output::byteSize(totals.bytes));
  if (request.cache)
    text += fmt::format("The cache was {}\n", cacheOptionsOf(*request.cache));
  if (totals.lastCycle)
    text += fmt::format("The last request is at cycle {}, so simulate more cycles than that\n", *totals.lastCycle);
  return text;
}

std::string summaryJson(const Request &request, const Trace &trace, const Totals &totals) {
  output::Json json = {
      {"format", request.format->name},
      {"output", *request.output},
      {"bytes", totals.bytes},
      {"complete", trace.gaps().empty() && totals.failedEpochs == 0},
      {"shard", request.shard.number},
      {"shards", request.shard.count},
      {"accesses", totals.accesses},
      {"uncertain", totals.uncertain},
      {"blocks", output::orNull(totals.blocks)},
      {"last_cycle", output::orNull(totals.lastCycle)},
      {"after_cache", nullptr},
  };
  if (request.cache)
    json["after_cache"] = {
        {"misses", totals.reads}, {"write_backs", totals.writes}, {"options", cacheOptionsOf(*request.cache)}};
  return output::toText(json);
}

} // namespace memreel::exporting
