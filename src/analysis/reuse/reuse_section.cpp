// The report's section on reuse distances and the working set.
#include "analysis/reuse/reuse_answer.h"
#include "analysis/section.h"
#include "output/json.h"

namespace memreel::analysis {
namespace {

/// Every program with more data than its L1 holds has some far reuses.
constexpr double kLeastReuseShare = 0.05;

class ReuseSection final : public Section {
public:
  explicit ReuseSection(const SectionSetup &setup)
      : reuse_({.lineBytes = setup.shape.l1.line, .cacheBytes = setup.shape.l1.size}) {}

  Analysis &analysis() override { return reuse_; }

  void conclude(const Groupings &groupings, Overview &) override {
    for (const Grouping &grouping : groupings.all())
      results_.push_back(reuse_.result(grouping));
  }

  std::vector<Finding> findings(const Overview &overview, const std::vector<Finding> &earlier) const override {
    std::vector<Finding> found = reuseFindings(results_.front());
    // Far reuses cost little where a prefetcher hides their misses.
    for (Finding &finding : found)
      if (const auto line = std::ranges::find(overview.missesByLine, finding.places.front(), &LineCounts::line);
          line != overview.missesByLine.end())
        finding.cost = std::min(finding.cost, line->missCost);
    std::erase_if(found, [&](const Finding &finding) {
      return anyNames(earlier, *finding.places.front(), "cache") || finding.cost < kLeastReuseShare * overview.cost();
    });
    return found;
  }

  Json json(Room room) override {
    Json tables;
    for (const ReuseResult &result : results_)
      tables.push_back(reuseJson(result, room.rows));
    return tables;
  }

private:
  Reuse reuse_;
  std::vector<ReuseResult> results_; // one for each grouping
};

} // namespace

std::unique_ptr<Section> makeReuseSection(const SectionSetup &setup) { return std::make_unique<ReuseSection>(setup); }

} // namespace memreel::analysis
