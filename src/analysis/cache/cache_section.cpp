// The report's section on cache and TLB misses.
#include "analysis/cache/cache_answer.h"
#include "analysis/section.h"
#include "output/json.h"

#include <fmt/core.h>

namespace memreel::analysis {
namespace {

class CacheSection final : public Section {
public:
  explicit CacheSection(const SectionSetup &setup)
      : cache_(setup.run.trace(), {setup.shape, setup.withMissCauses, setup.withPrefetcher}) {}

  Analysis &analysis() override { return cache_; }

  void conclude(const Groupings &groupings, Overview &overview) override {
    for (const Grouping &grouping : groupings.all())
      results_.push_back(cache_.result(grouping));
    overview.missCost = byLine().total.cost();
    for (const auto &[group, counts] : byLine().rows)
      overview.missesByLine.push_back({.line = group.location,
                                       .l1Misses = counts.l1().misses(),
                                       .llMisses = counts.ll().misses(),
                                       .missCost = counts.cost()});
  }

  std::vector<Finding> findings(const Overview &, const std::vector<Finding> &) const override {
    std::vector<Finding> found;
    for (const CacheAdvice &advice : firstRows(byLine().advice, kMostFindingsOfASection))
      if (advice.kind != CacheAdvice::Kind::Coherence) // `sharing` says more of those
        found.push_back(findingOf(advice, byLine()));
    return found;
  }

  std::vector<Finding> closingFindings(const std::vector<Finding> &ranked) const override {
    const CacheResult &result = byLine();
    const uint64_t all = result.total.l1().misses();
    if (all == 0)
      return {};
    const auto &[group, counts] = result.rows.front();
    if (anyNames(ranked, *group.location, "cache") || anyNames(ranked, *group.location, "reuse"))
      return {};
    const uint64_t misses = counts.l1().misses();
    return {{.kind = "most_misses",
             .title = "The line with the most misses is in " + functionAsCode(*group.location),
             .text = fmt::format("It misses L1 {}, which is {} of its lookups, and {} of the bytes that it fetches are "
                                 "used. The whole run misses in {} of its lookups.",
                                 counted(misses, "time"), percent(misses, counts.lookups),
                                 percent(counts.usedBytes, counts.l1().fetches() * result.options.shape.l1.line),
                                 percent(all, result.total.lookups)),
             .places = {group.location},
             .share = ratio(misses, all),
             .shareOf = "L1 misses"}};
  }

  Json json(Room room) override {
    Json tables;
    for (const CacheResult &result : results_)
      tables.push_back(cacheJson(result, room.rows));
    return tables;
  }

private:
  const CacheResult &byLine() const { return results_.front(); }

  Cache cache_;
  std::vector<CacheResult> results_; // one for each grouping
};

} // namespace

std::unique_ptr<Section> makeCacheSection(const SectionSetup &setup) { return std::make_unique<CacheSection>(setup); }

} // namespace memreel::analysis
