#include "cli/locating.h"

#include "cli/console.h"

#include <csignal>

namespace memreel::cli {
namespace {

void addCommon(Arguments &arguments, LocatingOptions &options) {
  addReadingOptions(arguments, options.reading);
  arguments.positional("LOCATION", options.location,
                       "A name such as config.limits[2].max or list->head, or 0xADDRESS[:SIZE]");
  arguments.text("--at", "POS", "As of this position or mark (default: the end of the trace)", options.at);
  addIndexOption(arguments, options);
}

} // namespace

void addIndexOption(Arguments &arguments, LocatingOptions &options) {
  arguments.option("--index", "WHEN", "Keep an index in TRACE.index: auto (for a long trace), always or never",
                   "auto, always or never", [&](const std::string &when) {
                     options.index = when == "always"  ? query::IndexUse::Always
                                     : when == "never" ? query::IndexUse::Never
                                                       : query::IndexUse::Auto;
                     return when == "auto" || options.index != query::IndexUse::Auto;
                   });
}

void addLocatingOptions(Arguments &arguments, LocatingOptions &options) {
  addCommon(arguments, options);
  arguments.number("--thread", "This thread's local or thread-local variable", 1, UINT32_MAX,
                   [&](uint64_t thread) { options.thread = thread; });
  arguments.number("--pid", "In this process", 1, UINT32_MAX, [&](uint64_t pid) { options.pid = pid; });
}

void addLocatingOptions(Arguments &arguments, LocatingOptions &options, query::FilterOptions &filters) {
  addCommon(arguments, options);
  addFilters(arguments, filters);
}

void chooseInstance(LocatingOptions &options, const query::FilterOptions &filters) {
  options.pid = filters.pids.size() == 1 ? filters.pids.front() : 0;
  options.thread = filters.threads.size() == 1 ? filters.threads.front() : 0;
}

void warnOfDoubts(const std::vector<std::string> &doubts) {
  constexpr size_t kMaxWarnings = 5;
  for (size_t i = 0; i < std::min(doubts.size(), kMaxWarnings); ++i)
    warn("this may not be the whole answer: " + doubts[i]);
  if (doubts.size() > kMaxWarnings)
    warn("and " + std::to_string(doubts.size() - kMaxWarnings) + " more, which --json lists");
}

void dropInstanceFilters(query::FilterOptions &filters, const query::Location &location) {
  // What a child inherited was written under its parent's pid, and another thread may be what spoiled a local.
  if (filters.pids.size() == 1)
    filters.pids.clear();
  const std::optional<names::Object> &object = location.place.object;
  if (filters.threads.size() == 1 && !location.isAddress && object && object->thread == filters.threads.front())
    filters.threads.clear();
}

query::SearchOptions searchOptions(const ReadingOptions &reading, query::IndexUse index) {
  std::signal(SIGXFSZ, SIG_IGN); // a limit on file sizes only costs the index
  return {reading.path, index, reading.jobs,
          [](const std::string &label, uint64_t total) -> query::SearchOptions::Advance {
            return [progress = std::make_shared<Progress>(label, total)](uint64_t count) { progress->advance(count); };
          },
          warn};
}

query::FilterOptions resolveFilters(const Trace &trace, const ReadingOptions &options, query::FilterOptions filters) {
  if (!filters.locations.empty()) {
    query::Memory memory(trace, searchOptions(options));
    query::resolveLocations(names::Names(trace), memory, filters);
  }
  return filters;
}

Inquiry::Inquiry(const LocatingOptions &options)
    : options_(options), trace_(openTrace(options.reading)),
      names_(trace_, sourcesNear(options.reading.path, options.sources)),
      memory_(trace_, searchOptions(options.reading, options.index)) {
  if (options.at)
    at_ = query::parseMoment(trace_, *options.at);
}

query::Location Inquiry::locate(std::optional<Position> at) {
  return query::locate(names_, memory_, options_.location, at, options_.pid, options_.thread);
}

} // namespace memreel::cli
