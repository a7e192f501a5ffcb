#include "analysis/compare/comparison.h"
#include "cli/analysing.h"
#include "cli/cache_options.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "output/json.h"

#include <charconv>
#include <cmath>
#include <fmt/ranges.h>
#include <sstream>

namespace memreel::cli {
namespace {

using analysis::kMetricNames;
using analysis::Metric;

/// A name may also be given by its first word, as in "l1", and with hyphens.
bool addMetrics(std::string text, std::vector<Metric> &metrics) {
  std::ranges::replace(text, '-', '_');
  std::istringstream list(text);
  for (std::string word; std::getline(list, word, ',');) {
    const auto *const name = std::ranges::find_if(
        kMetricNames, [&](std::string_view each) { return each == word || each.starts_with(word + '_'); });
    if (name == kMetricNames.end())
      return false;
    if (const auto metric = static_cast<Metric>(name - kMetricNames.begin()); std::ranges::count(metrics, metric) == 0)
      metrics.push_back(metric);
  }
  return !text.empty();
}

std::optional<double> parsePercentage(std::string_view text) {
  text.remove_suffix(text.ends_with('%'));
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  return error == std::errc() && end == text.end() && std::isfinite(number) && number >= 0 ? std::optional(number)
                                                                                           : std::nullopt;
}

int runCompare(Arguments &arguments) {
  AnalysisOptions options;
  CacheShapeOptions shape;
  std::string newPath;
  std::vector<Metric> metrics;
  std::optional<double> failAbove;
  addGrouping(arguments, options);
  const std::string names = fmt::format("{}", fmt::join(kMetricNames, ", "));
  arguments.option("--metric", "M,...", "Compare only these: " + names, "some of " + names,
                   [&](const std::string &text) { return addMetrics(text, metrics); });
  arguments.option("--fail-above", "P%", "Exit with 1 if a total grew by more than this", "a percentage such as 5%",
                   [&](const std::string &text) { return (failAbove = parsePercentage(text)).has_value(); });
  shape.addTo(arguments);
  addAnalysisOptions(arguments, options);
  arguments.positional("NEW", newPath, "The trace to compare with TRACE, which is the old one");
  arguments.example("memreel compare old.reel new.reel --by function --metric l1_misses,allocations --fail-above 2%");
  arguments.parse();
  if (metrics.empty())
    metrics = analysis::allMetrics();

  const analysis::HierarchyShape hierarchy = shape.shape(analysis::comparisonShape());
  AnalysisOptions newOptions = options;
  newOptions.reading.path = newPath;
  std::array<AnalysisRun, 2> runs{AnalysisRun(options), AnalysisRun(newOptions)};
  std::array<analysis::Profile, 2> profiles;
  bool isSound = true;
  for (size_t side = 0; side < runs.size(); ++side) {
    analysis::Profiler profiler(runs[side].run(), hierarchy, metrics, {options.by});
    runs[side].feed(profiler.analyses());
    profiles[side] = profiler.profile(options.by);
    isSound &= runs[side].complete() && runs[side].summary().counted != 0;
  }
  const analysis::Comparison comparison = analysis::compare(profiles[0], profiles[1], metrics, failAbove);
  if (options.reading.json) {
    output::Json json = analysis::comparisonJson(comparison, options.top);
    json["complete"] = runs[0].complete() && runs[1].complete();
    print(output::toText(json));
  } else {
    print(analysis::comparisonText(comparison, options.top));
  }
  if (comparison.failed.empty() && failAbove && !isSound)
    throw Error("a trace has gaps or no access that counts, so the gate cannot pass; record it again");
  return comparison.failed.empty() ? 0 : kNegativeAnswer;
}

const Registration kCommand({"compare", Group::Analysis, 9,
                             "Show what changed between two traces, or fail if a total grew", runCompare});

} // namespace
} // namespace memreel::cli
