#include "cli/cache_options.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/reading.h"
#include "export/export.h"

#include <charconv>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

namespace memreel::cli {
namespace {

using exporting::Format;
using exporting::Request;

constexpr double kMaxCyclesPerInstruction = 1000;

/// The options that are no part of a Request, or whose meaning depends on others.
struct Given {
  ReadingOptions reading;
  std::optional<double> cyclesPerInstruction;
  CacheShapeOptions shape;
  bool afterCache = false;
  bool noCache = false;
  bool shard = false;
};

/// Such as "din, lackey or dhat".
std::string formatNames(bool (*isWanted)(const Format &) = nullptr, std::string_view conjunction = "or") {
  std::vector<std::string_view> names;
  for (const Format *format : exporting::allFormats())
    if (!isWanted || isWanted(*format))
      names.push_back(format->name);
  if (names.size() == 1)
    return std::string(names.front());
  return fmt::format("{} {} {}", fmt::join(names.begin(), names.end() - 1, ", "), conjunction, names.back());
}

std::string formatsWithCycles() {
  return formatNames([](const Format &format) { return format.hasCycles; });
}

void addOptions(Arguments &arguments, Request &request, Given &given) {
  addReadingOptions(arguments, given.reading);
  arguments.option("--format", "NAME", formatNames(), formatNames(), [&](const std::string &name) {
    request.format = exporting::findFormat(name);
    return request.format != nullptr;
  });
  arguments.text("-o,--output", "FILE", "Where to write; for parquet, a folder (default: standard output)",
                 request.output);
  arguments.flag("--after-cache", given.afterCache,
                 "Keep only last-level misses and write-backs (the default for " +
                     formatNames([](const Format &format) { return format.cache == Format::Cache::ByDefault; }, "and") +
                     ")");
  arguments.flag("--no-cache", given.noCache, "Keep every access (the default for the other formats)");
  given.shape.addTo(arguments);
  arguments.option("--cycles-per-instruction", "X",
                   "For " + formatsWithCycles() + ": cycles for each IR instruction (default: 1)",
                   "a number from 0 to 1000", [&](const std::string &text) {
                     double cycles = -1;
                     const char *end = text.data() + text.size();
                     const bool isNumber = std::from_chars(text.data(), end, cycles).ptr == end;
                     given.cyclesPerInstruction = cycles;
                     return isNumber && cycles >= 0 && cycles <= kMaxCyclesPerInstruction;
                   });
  arguments.option("--shard", "I/N", "Decode only the Ith of N shares of the epochs, counting from 1",
                   "I/N with I from 1 to N and N up to a million, such as 1/4", [&](const std::string &text) {
                     const std::optional<scan::Shard> shard = scan::Shard::parse(text);
                     request.shard = shard.value_or(scan::Shard());
                     return given.shard = shard.has_value();
                   });
  arguments.flag("--skip-damaged", request.skipDamaged, "Go on past epochs that do not replay, and exit with 1");
  addFilters(arguments, request.givenFilters);
  arguments.example("memreel export trace.reel --format din | dineroIV -informat D -l1-dsize 32k -l1-dbsize 64\n"
                    "  memreel export trace.reel --format dramsim3 --ll 8M,16,64 -o dram.trace\n"
                    "  memreel export trace.reel --format parquet --shard 1/4 -o dataset");
}

void settleCache(const Arguments &arguments, Request &request, const Given &given) {
  const Format &format = *request.format;
  if (given.afterCache && given.noCache)
    throw arguments.usageError("--after-cache and --no-cache are opposites, so give only one of them");
  if (given.afterCache || (format.cache == Format::Cache::ByDefault && !given.noCache))
    request.cache = given.shape.shape();
  else if (given.shape.anyGiven())
    throw arguments.usageError("the options that shape a cache only have an effect with --after-cache");
  if (request.cache && format.cache == Format::Cache::Never)
    throw arguments.usageError(fmt::format("{}, so leave out --after-cache", format.whyNoCache));
}

void checkShard(const Arguments &arguments, const Request &request, const Given &given) {
  if (given.afterCache)
    throw arguments.usageError("--after-cache needs all that came before, so it cannot go with --shard");
  if (!request.format->whyNoShard.empty())
    throw arguments.usageError(fmt::format("{}, so leave out --shard", request.format->whyNoShard));
  if (request.cache)
    throw arguments.usageError(fmt::format("--after-cache, the default for {}, needs all that came before; leave out "
                                           "--shard, or add --no-cache",
                                           request.format->name));
}

bool isSameFile(const struct stat &left, const struct stat &right) {
  return left.st_dev == right.st_dev && left.st_ino == right.st_ino;
}

void settleOutput(const Arguments &arguments, Request &request, const Given &given) {
  // Standard output may be a file that is being added to, which must not be replaced.
  if (request.output == "-" || request.output == "/dev/stdout" || request.output == "/dev/fd/1")
    request.output.reset();
  if (!request.output && request.format->isFolder)
    throw arguments.usageError(fmt::format("--format {} writes a folder, so name one with -o", request.format->name));
  if (!request.output && given.reading.json)
    throw arguments.usageError("--json prints a summary on standard output, so send the export elsewhere with -o");

  struct stat trace{};
  struct stat output{};
  const int found = request.output ? stat(request.output->c_str(), &output) : fstat(STDOUT_FILENO, &output);
  if (found == 0 && stat(given.reading.path.c_str(), &trace) == 0 && isSameFile(trace, output))
    throw Error(
        fmt::format("the export would overwrite the trace {}; choose another path with -o", given.reading.path));
}

Request parseRequest(Arguments &arguments, Given &given) {
  Request request;
  addOptions(arguments, request, given);
  arguments.parse();
  if (!request.format)
    throw arguments.usageError("choose a --format: " + formatNames());
  if (given.cyclesPerInstruction && !request.format->hasCycles)
    throw arguments.usageError("--cycles-per-instruction only has an effect with --format " + formatsWithCycles());
  request.cyclesPerInstruction = given.cyclesPerInstruction.value_or(request.cyclesPerInstruction);
  request.jobs = given.reading.jobs;
  settleCache(arguments, request, given);
  if (given.shard)
    checkShard(arguments, request, given);
  settleOutput(arguments, request, given);
  return request;
}

/// Shows progress, unless the export itself may reach the terminal.
exporting::Totals writeWithProgress(const Trace &trace, const Request &request) {
  struct stat status{};
  if (!request.output && (fstat(STDOUT_FILENO, &status) != 0 || !S_ISREG(status.st_mode)))
    return exporting::write(trace, request, {print, warn});
  Progress progress("exporting", query::countTicks(trace) / request.shard.count);
  return exporting::write(trace, request, {print, warn, [&](uint64_t ticks) { progress.advance(ticks); }});
}

int runExport(Arguments &arguments) {
  Given given;
  Request request = parseRequest(arguments, given);
  const Trace trace = openTrace(given.reading);
  request.filters = resolveFilters(trace, given.reading, request.givenFilters);
  const exporting::Totals totals = writeWithProgress(trace, request);

  // A shard may well be empty while others are not.
  const bool foundNothing = totals.blocks.value_or(totals.accesses) == 0 && request.shard.isWhole();
  if (const char *what = totals.blocks ? "allocation" : "access"; foundNothing && request.filters.selectsAll())
    say(fmt::format("the trace holds no {}, so the export is empty; see `memreel info`", what));
  else if (foundNothing)
    say(fmt::format("no {} passes the filters, so the export is empty; try fewer of them", what));
  if (request.output)
    print(given.reading.json ? summaryJson(request, trace, totals) : summaryText(request, totals));
  return foundNothing || totals.failedEpochs != 0 ? kNegativeAnswer : 0;
}

const Registration kCommand({"export", Group::Reading, 5,
                             "Write a trace for a simulator, a profile viewer, SQL or Spark", runExport});

} // namespace
} // namespace memreel::cli
