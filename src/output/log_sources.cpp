#include "output/log_sources.h"

#include "output/json.h"
#include "output/text.h"

#include <algorithm>
#include <fmt/core.h>

namespace memreel::output {
namespace {

using scan::LogSource;

std::vector<LogSource> totalsByCause(std::span<const LogSource> sources) {
  std::vector<LogSource> totals;
  for (const LogSource &source : sources) {
    auto total = std::ranges::find(totals, source.cause, &LogSource::cause);
    if (total == totals.end())
      total = totals.insert(total, {.cause = source.cause});
    total->events += source.events;
    total->bytes += source.bytes;
  }
  std::ranges::sort(totals, std::greater(), &LogSource::bytes);
  return totals;
}

std::vector<LogSource> topSites(std::span<const LogSource> sources, size_t top) {
  std::vector<LogSource> sites;
  for (const LogSource &source : sources)
    if (source.location && sites.size() < top)
      sites.push_back(source);
  return sites;
}

} // namespace

std::string logSourcesText(std::span<const LogSource> sources, size_t top) {
  std::string text = fmt::format("{:>10} {:>13}  {}\n", "Logged", "Events", "Cause");
  for (const LogSource &total : totalsByCause(sources))
    text += fmt::format("{:>10} {:>13}  {}\n", byteSize(total.bytes), grouped(total.events), printable(total.cause));
  text += fmt::format("\n{:>10} {:>13} {:>13}  {}\n", "Logged", "Events", "Runs", "Site");
  for (const LogSource &site : topSites(sources, top))
    text += fmt::format("{:>10} {:>13} {:>13}  {} in {}\n", byteSize(site.bytes), grouped(site.events),
                        grouped(site.runs), printable(site.cause), describe(*site.location));
  return text;
}

std::string logSourcesJson(std::span<const LogSource> sources, size_t top) {
  Json json = {{"causes", Json::array()}, {"sites", Json::array()}};
  for (const LogSource &total : totalsByCause(sources))
    json["causes"].push_back({{"cause", total.cause}, {"events", total.events}, {"bytes", total.bytes}});
  for (const LogSource &site : topSites(sources, top))
    json["sites"].push_back({{"cause", site.cause},
                             {"events", site.events},
                             {"bytes", site.bytes},
                             {"runs", site.runs},
                             {"function", site.location->function},
                             {"file", site.location->file},
                             {"line", site.location->line}});
  return toText(json);
}

} // namespace memreel::output
