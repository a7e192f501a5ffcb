#include "cli/commands.h"
#include "cli/console.h"
#include "cli/reading.h"
#include "output/dump.h"
#include "output/text.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace memreel::cli {
namespace {

using output::LineFormat;

output::DumpTotals printAll(const scan::Scan &scan, const output::DumpOptions &options) {
  std::optional<Progress> progress;
  struct stat status{};
  // Through a pipe the lines may well reach the same terminal.
  if (fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode))
    progress.emplace("accesses written");
  else if (S_ISFIFO(status.st_mode))
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, output::kDumpBlockBytes * 2);
  return output::dump(scan, options, [&](std::string_view text, uint64_t accesses) {
    print(text);
    if (progress)
      progress->advance(accesses);
  });
}

int runDump(Arguments &arguments) {
  const std::map<std::string, LineFormat> formats = {
      {"text", LineFormat::Text}, {"jsonl", LineFormat::Jsonl}, {"csv", LineFormat::Csv}, {"log", LineFormat::Log}};
  ReadingOptions options;
  scan::FilterOptions filters;
  std::optional<LineFormat> chosen;
  bool withStacks = false;
  bool withoutNames = false;
  addReadingOptions(arguments, options);
  arguments.option("--format", "NAME", "text (the default), jsonl, csv, or log for the text of log mode",
                   "text, jsonl, csv or log", [&](const std::string &name) {
                     if (formats.contains(name))
                       chosen = formats.at(name);
                     return formats.contains(name);
                   });
  arguments.flag("--stack", withStacks, "Add each access's call stack");
  arguments.flag("--no-names", withoutNames, "Leave out variables' names and typed values, which is faster");
  addFilters(arguments, filters);
  arguments.example("memreel dump trace.reel --writes --function 'parse_*' --stack");
  arguments.parse();

  LineFormat format = chosen.value_or(options.json ? LineFormat::Jsonl : LineFormat::Text);
  if (options.json && format != LineFormat::Jsonl)
    throw arguments.usageError("--json means --format jsonl, so give only one of them");
  if (withStacks && format == LineFormat::Log)
    throw arguments.usageError("--format log has no room for --stack, so choose another format");

  Trace trace = openTrace(options);
  filters = resolveFilters(trace, options, filters);
  const names::Names names(trace);
  const scan::Scan scan(trace, {.filters = filters, .jobs = options.jobs});
  const output::DumpTotals totals =
      printAll(scan, {format, withoutNames || format == LineFormat::Log ? nullptr : &names, withStacks});
  for (const std::string &failure : scan.failures())
    warn(failure);
  if (totals.leftOut != 0)
    warn("this format cannot mark what is uncertain, so it leaves out " +
         output::counted(totals.leftOut, "access", "accesses") + "; the other formats show them");
  return !scan.failures().empty() || (totals.written == 0 && !filters.selectsAll()) ? kNegativeAnswer : 0;
}

const Registration kCommand({"dump", Group::Reading, 2, "Print the accesses of a trace, in order", runDump});

} // namespace
} // namespace memreel::cli
