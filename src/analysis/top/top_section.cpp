// The report's section on the busiest code and data.
#include "analysis/section.h"
#include "analysis/top/top_answer.h"
#include "output/json.h"

#include <fmt/core.h>

namespace memreel::analysis {
namespace {

class TopSection final : public Section {
public:
  Analysis &analysis() override { return top_; }

  void conclude(const Groupings &groupings, Overview &overview) override {
    for (const Grouping &grouping : groupings.all())
      results_.push_back(top_.result(grouping));
    overview.accesses = byLine().total.accesses();
    for (const auto &[group, counts] : byLine().rows)
      overview.accessesByLine.push_back({.line = group.location, .reads = counts.reads, .writes = counts.writes});
  }

  std::vector<Finding> closingFindings(const std::vector<Finding> &) const override {
    // Line 0 gathers whatever the optimiser merged in a function.
    const auto &rows = byLine().rows;
    const auto placed = std::ranges::find_if(rows, [](const auto &row) { return row.group.location->line != 0; });
    const auto &[group, counts] = placed == rows.end() ? rows.front() : *placed;
    const std::string pattern = patternText(counts);
    return {{.kind = "most_accesses",
             .title = "The busiest line is in " + functionAsCode(*group.location),
             .text = fmt::format("It makes {} and {}, of {} in all.{}", counted(counts.reads, "read"),
                                 counted(counts.writes, "write"), byteSize(counts.bytes()),
                                 pattern == "-" ? "" : " Their pattern: " + pattern + '.'),
             .places = {group.location},
             .share = ratio(counts.accesses(), byLine().total.accesses()),
             .shareOf = "accesses"}};
  }

  Json json(Room room) override {
    Json tables;
    for (const TopResult &result : results_) {
      Json &rows = tables.emplace_back(topJson(result, room.rows))["rows"];
      for (size_t i = 0; i < rows.size(); ++i)
        rows[i]["pattern_text"] = patternText(result.rows[i].counts);
    }
    return tables;
  }

private:
  const TopResult &byLine() const { return results_.front(); }

  Top top_;
  std::vector<TopResult> results_; // one for each grouping
};

} // namespace

std::unique_ptr<Section> makeTopSection(const SectionSetup &) { return std::make_unique<TopSection>(); }

} // namespace memreel::analysis
