#include "cli/locating.h"

#include "cli/console.h"

#include <csignal>

namespace memreel::cli {

void addIndexOption(Arguments &arguments, LocatingOptions &options) {
  arguments.option("--index", "WHEN", "Keep an index in TRACE.index: auto (for a long trace), always or never",
                   "auto, always or never", [&](const std::string &when) {
                     if (when == "always" || when == "never")
                       options.index = when == "always" ? query::IndexUse::Always : query::IndexUse::Never;
                     return when == "auto" || when == "always" || when == "never";
                   });
}

void addLocatingOptions(Arguments &arguments, LocatingOptions &options, Filters filters) {
  query::QuestionOptions &question = options.question;
  addReadingOptions(arguments, options.reading);
  arguments.positional("LOCATION", question.location,
                       "A name such as config.limits[2].max or list->head, or 0xADDRESS[:SIZE]");
  arguments.text("--at", "POS", "As of this position or mark (default: the end of the trace)", question.at);
  addIndexOption(arguments, options);
  if (filters == Filters::All)
    return addFilters(arguments, question.filters);
  arguments.number("--thread", "This thread's local or thread-local variable", 1, UINT32_MAX,
                   [&](uint64_t thread) { question.filters.threads.assign(1, thread); });
  arguments.number("--pid", "In this process", 1, UINT32_MAX,
                   [&](uint64_t pid) { question.filters.pids.assign(1, pid); });
}

void warnOfDoubts(const std::vector<std::string> &doubts) {
  constexpr size_t kMaxWarnings = 5;
  for (size_t i = 0; i < std::min(doubts.size(), kMaxWarnings); ++i)
    warn("this may not be the whole answer: " + doubts[i]);
  if (doubts.size() > kMaxWarnings)
    warn("and " + std::to_string(doubts.size() - kMaxWarnings) + " more, which --json lists");
}

query::SearchOptions searchOptions(const ReadingOptions &reading, query::IndexUse index) {
  std::signal(SIGXFSZ, SIG_IGN); // a limit on file sizes only costs the index
  return {reading.path, index, reading.jobs,
          [](const std::string &label, uint64_t total) -> query::SearchOptions::Advance {
            return [progress = std::make_shared<Progress>(label, total)](uint64_t count) { progress->advance(count); };
          },
          warn};
}

scan::FilterOptions resolveFilters(const Trace &trace, const ReadingOptions &options, scan::FilterOptions filters) {
  if (!filters.locations.empty()) {
    const names::Names names(trace);
    query::Memory memory(names, searchOptions(options, query::IndexUse::IfPresent));
    query::resolveLocations(names, memory, filters);
    warnOfDoubts(memory.failures());
  }
  return filters;
}

Inquiry::Inquiry(const LocatingOptions &options)
    : options_(options), trace_(openTrace(options.reading)),
      names_(trace_, sourcesNear(options.reading.path, options.sources)),
      memory_(names_, searchOptions(options.reading, options.index)) {}

} // namespace memreel::cli
