// The report's section on loads and stores that achieve nothing.
#include "analysis/section.h"
#include "analysis/waste/waste_answer.h"
#include "output/json.h"

#include <fmt/core.h>

namespace memreel::analysis {
namespace {

/// With the other sections, this keeps a report within the memory that docs/report.md promises.
constexpr uint64_t kMaxMemory = uint64_t{512} << 20;
constexpr double kLeastShare = 0.05; // of the bytes stored or loaded

struct Heading {
  const char *kind;
  const char *title;
  const char *shareOf;
};
constexpr std::array<Heading, kWasteKinds> kHeadings = {{
    {"dead_store", "Stores in {} are never read", "bytes stored"},
    {"silent_store", "Stores in {} change nothing", "bytes stored"},
    {"repeated_load", "Loads in {} fetch the same values again", "bytes loaded"},
}};

class WasteSection final : public Section {
public:
  explicit WasteSection(const SectionSetup &setup) : waste_(setup.run, {.maxMemory = setup.shareOf(kMaxMemory)}) {}

  Analysis &analysis() override { return waste_; }
  void conclude(const Groupings &groupings, Overview &) override { result_ = waste_.result(groupings.byLine()); }

  std::vector<Finding> findings(const Overview &overview, const std::vector<Finding> &) const override {
    std::vector<Finding> found;
    for (size_t kind = 0; kind < kWasteKinds; ++kind) {
      const WasteTable &table = result_.tables[kind];
      // What is unread at the end is mostly the program's result.
      const auto row =
          std::ranges::find_if(table.rows, [](const WasteRow &each) { return each.cause != WasteCause::Ended; });
      if (row == table.rows.end())
        continue;
      const auto cost = static_cast<double>(row->counts.accesses);
      const double share = ratio(row->counts.bytes, table.all.bytes);
      if (row->counts.accesses >= kFewestTimes && cost >= kLeastCostShare * overview.cost() && share >= kLeastShare)
        found.push_back({.kind = kHeadings[kind].kind,
                         .title = fmt::format(fmt::runtime(kHeadings[kind].title), functionAsCode(*row->line)),
                         .text = wasteRowText(static_cast<WasteKind>(kind), *row),
                         .places = placesOf(row->line, row->other),
                         .share = share,
                         .shareOf = kHeadings[kind].shareOf,
                         .cost = cost});
    }
    return found;
  }

  Json json(Room room) override { return wasteJson(result_, room.rows); }

private:
  Waste waste_;
  WasteResult result_;
};

} // namespace

std::unique_ptr<Section> makeWasteSection(const SectionSetup &setup) { return std::make_unique<WasteSection>(setup); }

} // namespace memreel::analysis
