#include "cli/report/findings.h"

#include "output/cache_answer.h"
#include "output/text.h"
#include "output/top_answer.h"

#include <fmt/core.h>

namespace memreel::cli {
namespace {

using output::counted;
using output::percent;

constexpr size_t kMaxFindings = 8;
constexpr size_t kMaxOfAnAnalysis = 3;
// In accesses that hit.
constexpr double kMissCost = 10;

double ratio(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::string quoted(std::string_view name) { return fmt::format("`{}`", output::shortName(name)); }

std::string functionOf(const SourceLocation &line) {
  return line.function.empty() ? "unknown code" : quoted(line.function);
}

class Finder {
public:
  explicit Finder(const Results &results)
      : results_(results), accesses_(results.topByLine().total.accesses()),
        misses_(results.cacheByLine().total.l1().misses()) {}

  std::vector<Finding> all() {
    if (accesses_ == 0)
      return {};
    addCacheAdvice();
    // Each has its place in the list as a tie-break.
    std::vector<std::pair<double, size_t>> order;
    for (const Finding &finding : found_)
      order.emplace_back(-finding.weight, order.size());
    std::ranges::sort(order);
    std::vector<Finding> ranked;
    for (const auto &[weight, index] : output::firstRows(order, kMaxFindings - 2))
      ranked.push_back(found_[index]);
    found_ = std::move(ranked);
    addMostMisses();
    addBusiestLine();
    return std::move(found_);
  }

private:
  double weightOf(uint64_t count, double cost) const {
    return static_cast<double>(count) * cost /
           (static_cast<double>(accesses_) + kMissCost * static_cast<double>(misses_));
  }

  void addCacheAdvice() {
    constexpr std::array<std::pair<const char *, const char *>, 5> kKinds = {{
        {"loop_order", "The loops in {} are nested the slow way round"},
        {"stride", "A loop in {} uses little of each cache line"},
        {"scattered", "Accesses in {} jump about in memory"},
        {"conflict", "Data in {} competes for a few cache sets"},
        {"coherence", "Other threads keep taking the cache lines that {} uses"},
    }};
    const analysis::CacheResult &cache = results_.cacheByLine();
    for (const analysis::CacheAdvice &advice : output::firstRows(cache.advice, kMaxOfAnAnalysis)) {
      const auto [kind, title] = kKinds[static_cast<size_t>(advice.kind)];
      const uint64_t misses = advice.counts.l1().misses();
      found_.push_back({kind,
                        "cache",
                        fmt::format(fmt::runtime(title), functionOf(*advice.line)),
                        output::adviceText(advice, cache),
                        ratio(misses, misses_),
                        "L1 misses",
                        {advice.line},
                        weightOf(misses, kMissCost)});
    }
  }

  bool isExplained(const SourceLocation &line, std::string_view analysis) const {
    return std::ranges::any_of(found_, [&](const Finding &finding) {
      return finding.analysis == analysis && std::ranges::any_of(finding.places, [&](const SourceLocation *place) {
               return place->line == line.line && place->file == line.file && place->function == line.function;
             });
    });
  }

  void addMostMisses() {
    const analysis::CacheResult &cache = results_.cacheByLine();
    if (misses_ == 0 || isExplained(*cache.rows.front().group.location, "cache"))
      return;
    const auto &[group, counts] = cache.rows.front();
    const uint64_t misses = counts.l1().misses();
    found_.push_back(
        {"most_misses",
         "cache",
         "The most cache misses are in " + functionOf(*group.location),
         fmt::format("It misses L1 {}, which is {} of its lookups, and {} of the bytes that it fetches are used. The "
                     "whole run misses in {} of its lookups.",
                     counted(misses, "time"), percent(misses, counts.lookups),
                     percent(counts.usedBytes, misses * cache.options.shape.l1.line),
                     percent(misses_, cache.total.lookups)),
         ratio(misses, misses_),
         "L1 misses",
         {group.location}});
  }

  void addBusiestLine() {
    const auto &[group, counts] = results_.topByLine().rows.front();
    const std::string pattern = output::patternText(counts);
    found_.push_back({"most_accesses",
                      "top",
                      "The most accesses are in " + functionOf(*group.location),
                      fmt::format("It makes {} and {}, of {} in all.{}", counted(counts.reads, "read"),
                                  counted(counts.writes, "write"), output::byteSize(counts.bytes()),
                                  pattern == "-" ? "" : " Their pattern: " + pattern + '.'),
                      ratio(counts.accesses(), accesses_),
                      "accesses",
                      {group.location}});
  }

  const Results &results_;
  uint64_t accesses_;
  uint64_t misses_;
  std::vector<Finding> found_;
};

} // namespace

std::vector<Finding> findingsOf(const Results &results) { return Finder(results).all(); }

} // namespace memreel::cli
