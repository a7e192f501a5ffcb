#include "analysis/reuse/reuse_answer.h"

#include "output/json.h"

#include <bit>
#include <fmt/core.h>

namespace memreel::analysis {
namespace {

constexpr uint64_t kSmallestShownCache = 1024;
constexpr uint64_t kNotableShare = 100; // one in so many lookups
constexpr size_t kShownFindings = 3;

std::string sizeFor(const ReuseCounts &counts, unsigned percent, const ReuseResult &result) {
  const uint64_t lines = counts.linesFor(percent);
  return lines == 0 ? "-" : byteSize(lines * result.options.lineBytes);
}

/// Powers of two, and the last point.
std::string curveText(const ReuseResult &result) {
  Table table({"Cache size", "Misses", "Rate", ""});
  uint64_t most = 0;
  for (const CurvePoint &point : result.curve) {
    if (&point != &result.curve.back() &&
        (!std::has_single_bit(point.cacheBytes) || point.cacheBytes < kSmallestShownCache))
      continue;
    most = std::max(most, point.misses);
    table.add({byteSize(point.cacheBytes), grouped(point.misses), percent(point.misses, result.total.lookups()),
               bar(point.misses, most)});
  }
  return table.text();
}

std::string workingSetText(const WorkingSet &set) {
  const uint64_t most = std::ranges::max(set.points, {}, &WorkingSetPoint::bytes).bytes;
  Table table({"From", "Touched", "So far", ""});
  for (const auto &[start, bytes, footprint] : set.points)
    table.add({start.toString(), byteSize(bytes), byteSize(footprint), bar(bytes, most)});
  return fmt::format("Working set, in windows of {}\n{}", counted(set.window, "access", "accesses"), table.text());
}

std::string rowsText(const ReuseResult &result, size_t top) {
  Table table({"Share", "Misses", "Rate", "First", "50% hit in", "90% hit in", groupHeading(result.by)});
  for (const auto &[group, counts] : firstRows(result.rows, top))
    table.add({percent(counts.misses, result.total.misses), grouped(counts.misses),
               percent(counts.misses, counts.lookups()), grouped(counts.first), sizeFor(counts, 50, result),
               sizeFor(counts, 90, result), groupLabel(group)});
  return fmt::format("Misses in a cache of {}, and the cache in which 50% and 90% of the reuses would hit\n{}{}",
                     byteSize(result.options.cacheBytes), table.text(), moreRows(result.rows.size(), top));
}

void addCounts(Json &json, const ReuseCounts &counts, const ReuseResult &result) {
  const uint64_t lineBytes = result.options.lineBytes;
  auto size = [&](unsigned percent) {
    return counts.reuses() == 0 ? Json() : Json(counts.linesFor(percent) * lineBytes);
  };
  json["lookups"] = counts.lookups();
  json["first"] = counts.first;
  json["misses"] = counts.misses;
  json["size_for_50_percent"] = size(50);
  json["size_for_90_percent"] = size(90);
  json["distances"] = Json::array();
  for (size_t octave = 0; octave < counts.octaves.size(); ++octave)
    if (const uint64_t end = uint64_t{1} << octave; counts.octaves[octave] != 0)
      json["distances"].push_back({{"min", end / 2}, {"max", end - 1}, {"reuses", counts.octaves[octave]}});
}

/// Advice for a row, if many of its reuses come too late for the cache.
std::optional<Finding> findingOf(const Row<ReuseCounts> &row, const ReuseResult &result) {
  const ReuseCounts &counts = row.counts;
  const uint64_t far = counts.misses - counts.first;
  if (far * kNotableShare < result.total.lookups() || far * 10 < result.total.misses)
    return std::nullopt;
  size_t octave = counts.octaves.size();
  for (uint64_t beyond = 0; beyond * 2 < far;)
    beyond += counts.octaves[--octave];
  const bool isLine = result.by == GroupBy::Line || result.by == GroupBy::Stack;
  Finding finding{
      .kind = "far_reuse",
      .text = fmt::format("{} too late for a cache of {}, {}: {} of all misses. Typically up to {} is touched in "
                          "between. Finish with a part of the data that fits before moving on (tile or fuse the "
                          "loops), or make the data smaller.",
                          isLine ? "It comes back to its data" : groupLabel(row.group) + " has reuses that come",
                          byteSize(result.options.cacheBytes), counted(far, "time"), percent(far, result.total.misses),
                          byteSize((uint64_t{1} << octave) * result.options.lineBytes)),
      .share = ratio(counts.misses, result.total.misses),
      .shareOf = "misses",
      .cost = kMissCost * static_cast<double>(far)};
  if (isLine) {
    finding.title =
        fmt::format("Data in {} leaves the cache before it is used again", functionAsCode(*row.group.location));
    finding.places = {row.group.location};
  }
  return finding;
}

} // namespace

std::vector<Finding> reuseFindings(const ReuseResult &result) {
  std::vector<Finding> findings;
  for (const auto &row : firstRows(result.rows, kShownFindings))
    if (std::optional<Finding> finding = findingOf(row, result))
      findings.push_back(std::move(*finding));
  return findings;
}

std::string reuseText(const ReuseResult &result, size_t top) {
  if (result.rows.empty())
    return {};
  return fmt::format("{} of {}-byte lines, which touch {}. The counts are exact: nothing is sampled.\n\n"
                     "Misses of a fully associative LRU cache\n{}\n{}\n{}{}",
                     counted(result.total.lookups(), "lookup"), result.options.lineBytes,
                     byteSize(result.workingSet.points.back().footprint), curveText(result),
                     workingSetText(result.coarseWorkingSet), rowsText(result, top),
                     findingsText(reuseFindings(result)));
}

Json reuseJson(const ReuseResult &result, size_t top) {
  Json json = {{"by", nameOf(result.by)},
               {"line_size", result.options.lineBytes},
               {"cache_size", result.options.cacheBytes},
               {"sampled", false},
               {"footprint", result.workingSet.points.empty() ? 0 : result.workingSet.points.back().footprint},
               {"total", Json::object()},
               {"row_count", result.rows.size()},
               {"rows", Json::array()},
               {"curve", Json::array()},
               {"working_set", {{"window", result.workingSet.window}, {"points", Json::array()}}},
               {"advice", findingsJson(reuseFindings(result))}};
  addCounts(json["total"], result.total, result);
  for (const auto &[group, counts] : firstRows(result.rows, top))
    addCounts(json["rows"].emplace_back(groupJson(group)), counts, result);
  for (const auto &[bytes, misses] : result.curve)
    json["curve"].push_back(
        {{"size", bytes},
         {"misses", misses},
         {"miss_ratio", static_cast<double>(misses) / static_cast<double>(result.total.lookups())}});
  for (const auto &[start, bytes, footprint] : result.workingSet.points)
    json["working_set"]["points"].push_back({{"pos", start.toString()}, {"bytes", bytes}, {"footprint", footprint}});
  return json;
}

} // namespace memreel::analysis
