// The report's section on cache lines that move between threads.
#include "analysis/section.h"
#include "analysis/sharing/sharing_answer.h"
#include "output/json.h"

#include <fmt/core.h>

namespace memreel::analysis {
namespace {

/// With the other sections, this keeps a report within the memory that docs/report.md promises.
constexpr uint64_t kMaxMemory = uint64_t{384} << 20;
/// True sharing is mostly meant, so it is a finding only if it has this share of the run's cost.
constexpr double kLeastTrueSharing = 0.1;
/// Every loop that is divided among threads has a little false sharing, where their parts meet.
constexpr double kLeastFalseSharing = 0.001;

class SharingSection final : public Section {
public:
  explicit SharingSection(const SectionSetup &setup)
      : sharing_(setup.run,
                 {.lineBytes = std::clamp(setup.shape.l1.line, 16U, 64U), .maxMemory = setup.shareOf(kMaxMemory)}) {}

  Analysis &analysis() override { return sharing_; }
  void conclude(const Groupings &groupings, Overview &) override { result_ = sharing_.result(groupings.byField()); }

  std::vector<Finding> findings(const Overview &overview, const std::vector<Finding> &) const override {
    std::vector<Finding> found;
    for (const SharingPair &pair : firstRows(result_.pairs, kMostFindingsOfASection)) {
      const auto &[one, other] = pair.sides;
      const double cost = kTransferCost * static_cast<double>(pair.possibleTransfers);
      if ((!pair.isFalse && pair.possibleTransfers < kFewestTimes) ||
          cost < (pair.isFalse ? kLeastFalseSharing : kLeastTrueSharing) * overview.cost())
        continue;
      found.push_back({.kind = pair.isFalse ? "false_sharing" : "true_sharing",
                       .title = pair.isFalse ? fmt::format("False sharing: {} and {} lie in one cache line",
                                                           asCode(one.name), asCode(other.name))
                                             : fmt::format("Threads contend for {}", asCode(one.name)),
                       .text = sharingPairText(pair, result_),
                       .places = placesOf(one.line, other.line),
                       .share = std::min(1.0, ratio(pair.possibleTransfers, overview.accesses)),
                       .shareOf = "accesses",
                       .cost = cost});
    }
    return found;
  }

  Json json(Room room) override { return sharingJson(result_, room.rows); }

private:
  Sharing sharing_;
  SharingResult result_;
};

} // namespace

std::unique_ptr<Section> makeSharingSection(const SectionSetup &setup) {
  return std::make_unique<SharingSection>(setup);
}

} // namespace memreel::analysis
