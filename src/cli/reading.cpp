#include "cli/reading.h"

#include "cli/console.h"
#include "query/untraceable_code.h"
#include "replay/slowdown.h"
#include "support/text.h"

#include <csignal>
#include <fmt/core.h>

namespace memreel::cli {
namespace {

constexpr unsigned kMaxJobs = 1024;
constexpr size_t kMaxWarnings = 5;
/// The interpreter takes about a second for these.
constexpr uint64_t kManyTicks = 50'000'000;

Arguments::Take appendTo(std::vector<std::string> &list) {
  return [&list](const std::string &value) {
    list.push_back(value);
    return !value.empty();
  };
}

void warnOfUntraceableCode(const Trace &trace) {
  const std::vector<UntracedCode> found = query::untraceableCodeThatRan(trace);
  if (found.empty())
    return;
  const SourceLocation &first = *found.front().location;
  warn(support::visible(fmt::format(
      "code that cannot be traced may have run: {} in {} at {}:{}{}. What it read or wrote is missing from the answer",
      found.front().reason, first.function, first.file, first.line,
      found.size() > 1 ? fmt::format(", and {} more that `memreel info` lists", found.size() - 1) : "")));
}

} // namespace

void addReadingOptions(Arguments &arguments, ReadingOptions &options) {
  arguments.positional("TRACE", options.path, "A file that `memreel record` wrote");
  arguments.flag("--json", options.json, "Answer in JSON");
  arguments.number("-j,--jobs", "Replay on N threads (default: one for each core)", 1, kMaxJobs,
                   [&](uint64_t jobs) { options.jobs = jobs; });
}

void addFilters(Arguments &arguments, scan::FilterOptions &filters) {
  arguments.number("--thread", "Only this thread, as `memreel info` numbers them", 1, UINT32_MAX,
                   [&](uint64_t thread) { filters.threads.push_back(thread); });
  arguments.number("--pid", "Only this process", 1, UINT32_MAX, [&](uint64_t pid) { filters.pids.push_back(pid); });
  arguments.option("--function", "NAME", "Only the code of this function; may be a glob", "a name",
                   appendTo(filters.functions));
  arguments.option("--file", "PATH[:LINE]", "Only code in a file whose path ends so; may be a glob", "a path",
                   appendTo(filters.files));
  arguments.option("--address", "RANGE", "Only accesses that touch 0xADDRESS[:SIZE], 0xSTART-0xEND or a named variable",
                   "0xADDRESS[:SIZE], 0xSTART-0xEND or a name", [&](const std::string &text) {
                     const bool isName = !text.empty() && std::isdigit(static_cast<unsigned char>(text.front())) == 0;
                     std::optional<scan::AddressRange> range = scan::AddressRange::parse(text);
                     if (range)
                       filters.addresses.push_back(*range);
                     else if (isName)
                       filters.locations.push_back(text);
                     return range || isName;
                   });
  arguments.flag("--reads", filters.reads, "Only reads");
  arguments.flag("--writes", filters.writes, "Only writes");
  arguments.text("--from", "POS", "Start at this position or mark", filters.from);
  arguments.text("--to", "POS", "End with this position, or at this mark", filters.to);
}

Trace openTrace(const ReadingOptions &options) {
  std::signal(SIGPIPE, SIG_IGN); // `print` ends the program, with no failure for the shell to report
  Trace trace(options.path);
  for (const std::string &gap : trace.gaps())
    warn(gap);
  warnOfUntraceableCode(trace);
  if (query::countTicks(trace) >= kManyTicks)
    replay::onSlowdown(
        [](const char *cause) { warn(fmt::format("replay is several times slower than usual: {}", cause)); });
  return trace;
}

query::Census replayAll(const Trace &trace, const ReadingOptions &options) {
  Progress progress("replaying", query::countTicks(trace));
  query::Census census = query::takeCensus(trace, options.jobs, [&](uint64_t ticks) { progress.advance(ticks); });
  for (size_t i = 0; i < std::min(census.failures.size(), kMaxWarnings); ++i)
    warn(census.failures[i]);
  if (census.failures.size() > kMaxWarnings)
    warn(fmt::format("and {} more failures", census.failures.size() - kMaxWarnings));
  return census;
}

} // namespace memreel::cli
