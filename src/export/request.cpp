#include "export/request.h"

#include "cli/cache_options.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

namespace memreel::cli {
namespace {

constexpr std::array<std::string_view, 7> kFormatNames = {"din",       "lackey", "ramulator2", "dramsim3",
                                                          "callgrind", "dhat",   "parquet"};
constexpr const char *kFormatList = "din, lackey, ramulator2, dramsim3, callgrind, dhat or parquet";
constexpr double kMaxCyclesPerInstruction = 1000;

/// The options whose meaning depends on others.
struct Given {
  std::optional<ExportFormat> format;
  std::optional<double> cyclesPerInstruction;
  CacheShapeOptions shape;
  bool afterCache = false;
  bool noCache = false;
  bool shard = false;
};

void addOptions(Arguments &arguments, ExportRequest &request, Given &given) {
  addReadingOptions(arguments, request.reading);
  arguments.option("--format", "NAME", kFormatList, kFormatList, [&](const std::string &name) {
    const auto *found = std::ranges::find(kFormatNames, name);
    given.format = static_cast<ExportFormat>(found - kFormatNames.begin());
    return found != kFormatNames.end();
  });
  arguments.text("-o,--output", "FILE", "Where to write; for parquet, a folder (default: standard output)",
                 request.output);
  arguments.flag("--after-cache", given.afterCache,
                 "Keep only last-level misses and write-backs (the default for ramulator2 and dramsim3)");
  arguments.flag("--no-cache", given.noCache, "Keep every access (the default for the other formats)");
  given.shape.addTo(arguments);
  arguments.option("--cycles-per-instruction", "X", "For dramsim3: memory cycles for each IR instruction (default: 1)",
                   "a number from 0 to 1000", [&](const std::string &text) {
                     double cycles = -1;
                     const char *end = text.data() + text.size();
                     const bool isNumber = std::from_chars(text.data(), end, cycles).ptr == end;
                     given.cyclesPerInstruction = cycles;
                     return isNumber && cycles >= 0 && cycles <= kMaxCyclesPerInstruction;
                   });
  arguments.option("--shard", "I/N", "Decode only the Ith of N shares of the epochs, counting from 1",
                   "I/N with I from 1 to N and N up to a million, such as 1/4", [&](const std::string &text) {
                     const std::optional<query::Shard> shard = query::Shard::parse(text);
                     request.shard = shard.value_or(query::Shard());
                     return given.shard = shard.has_value();
                   });
  arguments.flag("--skip-damaged", request.skipDamaged, "Go on past epochs that do not replay, and exit with 1");
  addFilters(arguments, request.filters);
  arguments.example("memreel export trace.reel --format din | dineroIV -informat D -l1-dsize 32k -l1-dbsize 64\n"
                    "  memreel export trace.reel --format dramsim3 --ll 8M,16,64 -o dram.trace\n"
                    "  memreel export trace.reel --format parquet --shard 1/4 -o dataset");
}

void settleCache(const Arguments &arguments, ExportRequest &request, const Given &given) {
  const bool isForDram = request.format == ExportFormat::Ramulator2 || request.format == ExportFormat::Dramsim3;
  if (given.afterCache && given.noCache)
    throw arguments.usageError("--after-cache and --no-cache are opposites, so give only one of them");
  if (given.afterCache || (isForDram && !given.noCache))
    request.cache = given.shape.shape();
  else if (given.shape.anyGiven())
    throw arguments.usageError("the options that shape a cache only have an effect with --after-cache");
  if (request.cache && request.format == ExportFormat::Dhat)
    throw arguments.usageError("--format dhat counts every access to the heap, so leave out --after-cache");
}

void checkShard(const Arguments &arguments, const ExportRequest &request, const Given &given) {
  if (given.afterCache)
    throw arguments.usageError("--after-cache needs all that came before, so it cannot go with --shard");
  if (request.format == ExportFormat::Dramsim3)
    throw arguments.usageError("the cycles of dramsim3 count from the start of the trace, so leave out --shard");
  if (request.format == ExportFormat::Dhat)
    throw arguments.usageError("--format dhat follows each block through its whole life, so leave out --shard");
  if (request.cache)
    throw arguments.usageError("--after-cache, the default for ramulator2, needs all that came before; "
                               "leave out --shard, or add --no-cache");
}

bool isSameFile(const struct stat &left, const struct stat &right) {
  return left.st_dev == right.st_dev && left.st_ino == right.st_ino;
}

void settleOutput(const Arguments &arguments, ExportRequest &request) {
  // Standard output may be a file that is being added to, which must not be replaced.
  if (request.output == "-" || request.output == "/dev/stdout" || request.output == "/dev/fd/1")
    request.output.reset();
  if (!request.output && request.format == ExportFormat::Parquet)
    throw arguments.usageError("a Parquet dataset is a folder, so name one with -o");
  if (!request.output && request.reading.json)
    throw arguments.usageError("--json prints a summary on standard output, so send the export elsewhere with -o");

  struct stat trace{};
  struct stat output{};
  const int found = request.output ? stat(request.output->c_str(), &output) : fstat(STDOUT_FILENO, &output);
  if (found == 0 && stat(request.reading.path.c_str(), &trace) == 0 && isSameFile(trace, output))
    throw Error(
        fmt::format("the export would overwrite the trace {}; choose another path with -o", request.reading.path));
}

} // namespace

std::string_view nameOf(ExportFormat format) { return kFormatNames[static_cast<size_t>(format)]; }

ExportRequest parseExport(Arguments &arguments) {
  ExportRequest request;
  Given given;
  addOptions(arguments, request, given);
  arguments.parse();
  if (!given.format)
    throw arguments.usageError(fmt::format("choose a --format: {}", kFormatList));
  request.format = *given.format;
  if (given.cyclesPerInstruction && request.format != ExportFormat::Dramsim3)
    throw arguments.usageError("--cycles-per-instruction only has an effect with --format dramsim3");
  request.cyclesPerInstruction = given.cyclesPerInstruction.value_or(request.cyclesPerInstruction);
  settleCache(arguments, request, given);
  if (given.shard)
    checkShard(arguments, request, given);
  settleOutput(arguments, request);
  return request;
}

std::string cacheOptionsOf(const analysis::HierarchyShape &shape) {
  const auto level = [](const analysis::CacheShape &each) {
    return fmt::format("{},{},{}", each.size, each.ways, each.line);
  };
  return fmt::format("--l1 {} --l2 {} --ll {} --cores {}", level(shape.l1), shape.l2 ? level(*shape.l2) : "none",
                     level(shape.ll), shape.cores);
}

} // namespace memreel::cli
