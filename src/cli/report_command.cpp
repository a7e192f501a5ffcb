#include "cli/analysing.h"
#include "cli/cache_options.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/source_options.h"
#include "report/report.h"
#include "support/output_file.h"

#include <filesystem>

namespace memreel::cli {
namespace {

constexpr size_t kDefaultRows = 100;

std::vector<analysis::Profile> profilesOf(AnalysisRun &run, const analysis::HierarchyShape &shape) {
  using enum analysis::GroupBy;
  analysis::Profiler profiler(run.run(), shape, analysis::allMetrics(), {Line, Function, Object, Field});
  run.feed(profiler.analyses(), "comparing");
  return {profiler.profile(Line), profiler.profile(Function), profiler.profile(Object), profiler.profile(Field)};
}

int runReport(Arguments &arguments) {
  AnalysisOptions options;
  options.top = kDefaultRows;
  CacheShapeOptions shape;
  std::optional<std::string> given;
  std::optional<std::string> earlier;
  bool causes = false;
  bool prefetcher = false;
  arguments.text("-o,--output", "FILE", "Write the page here, or with - to standard output (default: report.html)",
                 given);
  arguments.flag("--causes", causes, "Split misses into compulsory, capacity, conflict and coherence; slower");
  arguments.flag("--prefetcher", prefetcher, "Count the misses that a stride prefetcher would hide as hits");
  arguments.text("--compare", "OLD", "Also show what changed since this trace", earlier);
  shape.addTo(arguments);
  shape.addTlbTo(arguments);
  addSourceOptions(arguments, options.run.sources);
  addWarmUp(arguments, options);
  addAnalysisOptions(arguments, options);
  arguments.example("memreel report trace.reel -o report.html");
  arguments.parse();

  const std::string path = given.value_or("report.html");
  if (std::error_code ignored; std::filesystem::equivalent(path, options.reading.path, ignored) ||
                               std::filesystem::equivalent(path, earlier.value_or(""), ignored))
    throw arguments.usageError("-o names the trace itself, so choose another path for the page");
  if (path == "-" && options.reading.json)
    throw arguments.usageError("the page and --json cannot share standard output, so give -o a file");
  const analysis::HierarchyShape hierarchy = shape.shape();
  options.run.sources = sourcesNear(options.reading.path, options.run.sources);
  options.run.sources.onMissing = [](const auto &...) {}; // the page says so itself
  options.run.needs.objects = true;
  AnalysisRun run(options);
  std::optional<support::OutputFile> file; // opened before the long work, which a bad path would waste
  if (path != "-")
    file.emplace(path, support::OutputFile::Readers::Usual); // a page holds none of the program's values

  report::Report report(run.run(), {hierarchy, causes, prefetcher});
  std::optional<AnalysisRun> earlierRun;
  std::array<std::vector<analysis::Profile>, 2> profiles;
  if (earlier) {
    AnalysisOptions same = options;
    same.reading.path = *earlier;
    profiles = {profilesOf(earlierRun.emplace(same), hierarchy), profilesOf(run, hierarchy)};
    std::vector<analysis::Comparison> comparisons;
    comparisons.reserve(profiles[0].size());
    for (size_t i = 0; i < profiles[0].size(); ++i)
      comparisons.push_back(analysis::compare(profiles[0][i], profiles[1][i], analysis::allMetrics()));
    report.compareWith(*earlier, std::move(comparisons));
  }
  run.feed(report.analyses());
  report.conclude();
  const std::string page = report.page(options.reading.path, options.top);
  if (!file) {
    print(page);
  } else {
    file->write(page);
    file->finish();
    if (options.reading.json)
      print(report.summaryJson(options.reading.path, path, page.size()));
    else if (file->isRegular())
      print(report.summaryText(path, page.size()));
  }
  return run.summary().failures.empty() ? 0 : kNegativeAnswer;
}

const Registration kCommand({"report", Group::Analysis, 8, "Put all the analyses on one HTML page", runReport});

} // namespace
} // namespace memreel::cli
