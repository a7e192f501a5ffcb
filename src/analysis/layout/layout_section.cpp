// The report's section on the fields of structs.
#include "analysis/layout/layout.h"
#include "analysis/layout/layout_answer.h"
#include "analysis/page_json.h"
#include "analysis/section.h"
#include "output/json.h"

#include <fmt/core.h>

namespace memreel::analysis {
namespace {

constexpr size_t kStructsInPage = 12;

class LayoutSection final : public Section {
public:
  explicit LayoutSection(const SectionSetup &setup)
      : layout_(setup.run.trace(), setup.shape), jobs_(setup.run.options().jobs) {}

  Analysis &analysis() override { return layout_; }

  void conclude(const Groupings &groupings, Overview &overview) override {
    result_ = layout_.result(groupings.byField(), {.top = kStructsInPage, .jobs = jobs_});
    for (const StructLayout &layout : result_.structs)
      overview.otherPlaces.push_back(layout.type->declared);
  }

  std::vector<Finding> findings(const Overview &overview, const std::vector<Finding> &) const override {
    std::vector<Finding> found;
    for (const StructLayout &layout : result_.structs) {
      if (!layout.suggestion || layout.suggestion->after.l1 + kFewestTimes > layout.suggestion->before.l1)
        continue;
      const uint64_t before = layout.suggestion->before.l1;
      const uint64_t saved = before - layout.suggestion->after.l1;
      const double cost = overview.missCost * ratio(saved, before);
      if (cost >= kLeastCostShare * overview.cost() && found.size() < kMostFindingsOfASection)
        found.push_back(
            {.kind = "field_order",
             .title = fmt::format("The fields of {} would miss less in another order", asCode(layout.type->name)),
             .text = fmt::format("{} {}.", adviceText(layout), orderText(layout)),
             .places = placesOf(layout.type->declared),
             .share = ratio(saved, before),
             .shareOf = "L1 misses",
             .cost = cost});
    }
    return found;
  }

  /// Leaves out the structs that do not fit.
  Json json(Room room) override {
    Json json = layoutJson(result_);
    clipTexts(json);
    Json kept = Json::array();
    for (Json &one : json["structs"]) {
      if (const size_t bytes = sizeInPage(one); bytes <= room.bytes) {
        room.bytes -= bytes;
        kept.push_back(std::move(one));
      }
    }
    json["structs"] = std::move(kept);
    return json;
  }

private:
  Layout layout_;
  unsigned jobs_;
  LayoutResult result_;
};

} // namespace

std::unique_ptr<Section> makeLayoutSection(const SectionSetup &setup) { return std::make_unique<LayoutSection>(setup); }

} // namespace memreel::analysis
