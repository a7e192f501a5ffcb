#include "analysis/compare/comparison.h"

#include "output/json.h"

#include <fmt/core.h>

namespace memreel::analysis {
namespace {

constexpr std::array<std::string_view, kMetricNames.size()> kTitles = {
    "Accesses", "L1 misses", "L2 misses", "LL misses", "Allocations", "Peak heap", "False transfers"};
/// Address randomisation and the timing of threads move misses and transfers by about this many between two runs of one
/// build, so a gate lets that pass.
constexpr uint64_t kNoise = 1000;

bool isNoisy(Metric metric) {
  return (metric >= Metric::L1Misses && metric <= Metric::LlMisses) || metric == Metric::FalseTransfers;
}
std::string titleOf(Metric metric) { return std::string(kTitles[static_cast<size_t>(metric)]); }
std::string_view nameOf(Metric metric) { return kMetricNames[static_cast<size_t>(metric)]; }
uint64_t measureOf(const ProfileRow *row, Metric metric) { return row ? row->measures.of(metric) : 0; }
uint64_t distance(uint64_t one, uint64_t other) { return std::max(one, other) - std::min(one, other); }

double weightOf(const RowPair &pair, const Comparison &comparison) {
  double weight = 0;
  for (const Metric metric : comparison.metrics) {
    const uint64_t total = std::max(comparison.before.total.of(metric), comparison.after.total.of(metric));
    weight =
        std::max(weight, static_cast<double>(distance(measureOf(pair.before, metric), measureOf(pair.after, metric))) /
                             static_cast<double>(total + (isNoisy(metric) ? kNoise : 1)));
  }
  return weight;
}

std::string amountText(Metric metric, uint64_t amount) {
  return metric == Metric::PeakHeap ? byteSize(amount) : grouped(amount);
}

std::string changeText(Metric metric, uint64_t before, uint64_t after) {
  return before == after ? "0" : (after > before ? "+" : "-") + amountText(metric, distance(before, after));
}

std::string shareText(uint64_t before, uint64_t after) {
  return before == after ? "0%"
         : before == 0   ? "new"
                         : (after > before ? "+" : "-") + percent(distance(before, after), before);
}

std::string labelOf(const RowPair &pair) {
  if (!pair.before || !pair.after)
    return groupLabel((pair.before ? pair.before : pair.after)->group) + (pair.before ? " (gone)" : " (new)");
  const Group &group = pair.after->group;
  const SourceLocation *was = pair.before->group.location;
  const bool hasMoved = group.by == GroupBy::Line && was && was->line != group.location->line;
  return groupLabel(group) + (hasMoved ? fmt::format(" (was line {})", was->line) : "");
}

std::string rowsText(const Comparison &comparison, size_t top) {
  std::vector<Metric> changed;
  std::ranges::copy_if(comparison.metrics, std::back_inserter(changed), [&](Metric metric) {
    return std::ranges::any_of(firstRows(comparison.rows, top), [&](const RowPair &pair) {
      return measureOf(pair.before, metric) != measureOf(pair.after, metric);
    });
  });
  std::vector<std::string> headings;
  std::ranges::transform(changed, std::back_inserter(headings), titleOf);
  headings.push_back(groupHeading(comparison.after.by));
  Table table(headings);
  for (const RowPair &pair : firstRows(comparison.rows, top)) {
    std::vector<std::string> cells;
    cells.reserve(headings.size());
    for (const Metric metric : changed)
      cells.push_back(changeText(metric, measureOf(pair.before, metric), measureOf(pair.after, metric)));
    cells.push_back(labelOf(pair));
    table.add(cells);
  }
  return table.text() + moreRows(comparison.rows.size(), top);
}

Json changeJson(uint64_t before, uint64_t after) {
  return {{"old", before}, {"new", after}, {"change", static_cast<int64_t>(after - before)}};
}

} // namespace

Comparison compare(const Profile &before, const Profile &after, std::vector<Metric> metrics,
                   std::optional<double> failAbove) {
  Comparison comparison{std::move(metrics), before, after, {}, failAbove};
  std::multimap<double, RowPair, std::greater<>> ranked;
  for (const RowPair &pair : matchRows(before, after))
    if (const double weight = weightOf(pair, comparison); weight != 0)
      ranked.emplace(weight, pair);
  for (const auto &[weight, pair] : ranked)
    comparison.rows.push_back(pair);
  for (const Metric metric : comparison.metrics)
    if (const uint64_t old = before.total.of(metric), now = after.total.of(metric);
        failAbove && now > old + (isNoisy(metric) ? kNoise : 0) &&
        static_cast<double>(now - old) * 100 > *failAbove * static_cast<double>(old))
      comparison.failed.push_back(metric);
  return comparison;
}

HierarchyShape comparisonShape() {
  return {.l1 = {32 << 10, 8, kUsualLineBytes},
          .l2 = CacheShape{1 << 20, 16, kUsualLineBytes},
          .ll = {16 << 20, 16, kUsualLineBytes},
          .tlb = {uint64_t{1536} * kUsualPageBytes, 12, kUsualPageBytes}};
}

std::string comparisonText(const Comparison &comparison, size_t top) {
  Table totals({"<Total", "Old", "New", "Change", "Share"});
  for (const Metric metric : comparison.metrics) {
    const uint64_t before = comparison.before.total.of(metric);
    const uint64_t after = comparison.after.total.of(metric);
    totals.add({titleOf(metric), amountText(metric, before), amountText(metric, after),
                changeText(metric, before, after), shareText(before, after)});
  }
  std::string text =
      totals.text() + '\n' + (comparison.rows.empty() ? "Nothing changed.\n" : rowsText(comparison, top));
  if (comparison.failAbove)
    text +=
        comparison.failed.empty() ? fmt::format("\nNo total grew by more than {}%.\n", *comparison.failAbove) : "\n";
  for (const Metric metric : comparison.failed)
    text += fmt::format("{} grew by more than {}%.\n", titleOf(metric), *comparison.failAbove);
  return text;
}

Json comparisonJson(const Comparison &comparison, size_t top) {
  Json json = {{"by", analysis::nameOf(comparison.after.by)},
               {"total", Json::object()},
               {"failed", Json::array()},
               {"fail_above", output::orNull(comparison.failAbove)},
               {"row_count", comparison.rows.size()},
               {"rows", Json::array()}};
  for (const Metric metric : comparison.metrics)
    json["total"][nameOf(metric)] = changeJson(comparison.before.total.of(metric), comparison.after.total.of(metric));
  for (const Metric metric : comparison.failed)
    json["failed"].push_back(nameOf(metric));
  for (const RowPair &pair : firstRows(comparison.rows, top)) {
    Json &row = json["rows"].emplace_back(groupJson((pair.after ? pair.after : pair.before)->group));
    row["status"] = !pair.before ? "new" : !pair.after ? "gone" : "changed";
    if (pair.before && pair.after && row.contains("line"))
      row["old_line"] = groupJson(pair.before->group)["line"];
    for (const Metric metric : comparison.metrics)
      row[nameOf(metric)] = changeJson(measureOf(pair.before, metric), measureOf(pair.after, metric));
  }
  return json;
}

} // namespace memreel::analysis
