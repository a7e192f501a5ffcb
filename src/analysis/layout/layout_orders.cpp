#include "analysis/layout/layout_orders.h"

#include "support/hash.h"

#include <map>
#include <numeric>

namespace memreel::analysis {
namespace {

/// Two slots are used together if one follows the other, in the same instance, within this many accesses.
constexpr uint64_t kNearInTime = 256;
constexpr unsigned kRecentInstanceBits = 8;
/// It must be so for this share of the visits to each.
constexpr uint64_t kOneInSoManyVisits = 10;

struct Affinity {
  std::vector<uint64_t> visits;                         // by slot; accesses in a row are one visit
  std::map<std::pair<size_t, size_t>, uint64_t> byPair; // the lower slot first
};

Affinity affinityOf(const StructMap &map, const LayoutSample &sample, const StructMaps &maps) {
  struct Recent {
    uint64_t instance;
    uint64_t time;
    size_t slot;
  };
  std::vector<Recent> recent(size_t{1} << kRecentInstanceBits);
  Affinity affinity{std::vector<uint64_t>(map.slots.size()), {}};
  uint64_t now = kNearInTime;
  auto visit = [&](const StructPiece &piece) {
    // What takes all of the struct says nothing of its order.
    if (piece.map != &map || (piece.from == 0 && piece.to == map.size))
      return;
    Recent &last = recent[piece.instance * support::kHashMultiplier >> (64 - kRecentInstanceBits)];
    map.forEachSlot(piece.from, piece.to, [&](size_t slot, uint64_t, uint64_t) {
      const bool isNear = last.instance == piece.instance && now - last.time < kNearInTime;
      affinity.visits[slot] += !isNear || last.slot != slot;
      if (isNear && last.slot != slot)
        ++affinity.byPair[std::minmax(last.slot, slot)];
      last = {piece.instance, now, slot};
    });
  };
  HoldsStruct holdsIt(maps, &map);
  for (const LayoutSample::Run &run : sample.runs())
    for (const StructAccess &access : run.accesses)
      if (++now; access.counted && access.map != StructAccess::kNoStruct && holdsIt(access.map))
        forEachPiece(access.piece(maps), visit);
  return affinity;
}

/// For each slot, the slot that stands for its cluster. The closest pairs are joined first, up to a cache line.
std::vector<size_t> clustersOf(const StructMap &map, const Affinity &affinity, uint32_t lineBytes) {
  std::vector<size_t> clusters(map.slots.size());
  std::iota(clusters.begin(), clusters.end(), 0);
  std::vector<uint64_t> bytes;
  bytes.reserve(map.slots.size());
  for (const Slot &slot : map.slots)
    bytes.push_back(slot.size);
  std::vector<std::tuple<uint64_t, size_t, size_t>> pairs;
  for (const auto &[pair, count] : affinity.byPair)
    if (count * kOneInSoManyVisits >= std::max(affinity.visits[pair.first], affinity.visits[pair.second]))
      pairs.emplace_back(count, pair.first, pair.second);
  std::ranges::sort(pairs, std::greater());
  for (const auto &[count, first, second] : pairs) {
    const auto [kept, joined] = std::minmax({clusters[first], clusters[second]});
    if (kept == joined || bytes[kept] + bytes[joined] > lineBytes)
      continue;
    bytes[kept] += bytes[joined];
    std::ranges::replace(clusters, joined, kept);
  }
  return clusters;
}

} // namespace

std::vector<Arrangement> proposeOrders(const StructMap &map, const StructRules &rules,
                                       const std::vector<uint64_t> &accesses, const LayoutSample &sample,
                                       const StructMaps &maps, uint32_t lineBytes) {
  const Arrangement present = rules.arrange(rules.movable());
  std::vector<Arrangement> proposals;
  // Slots with the lowest rank go first, and among equals those that leave no padding.
  auto propose = [&](const std::function<std::pair<double, size_t>(size_t)> &rankOf) {
    std::vector<size_t> order = rules.movable();
    std::ranges::sort(order, {}, [&](size_t slot) { return std::tuple(rankOf(slot), ~rules.alignmentOf(slot), slot); });
    Arrangement proposal = rules.arrange(rules.withGapsFilled(order));
    if (proposal.size <= map.size && proposal != present && std::ranges::count(proposals, proposal) == 0)
      proposals.push_back(std::move(proposal));
  };

  // A large array may have many accesses and still few for each of its words.
  std::vector<double> heat(map.slots.size());
  for (size_t slot : rules.movable())
    heat[slot] = static_cast<double>(accesses[slot]) / std::max(static_cast<double>(map.slots[slot].size) / 8, 1.0);
  const double hottest = std::ranges::max(heat);
  for (double share : {0.1, 0.5, 0.01, 0.0})
    propose([&](size_t slot) { return std::pair(heat[slot] > share * hottest ? 0 : 1, 0); });
  propose([](size_t) { return std::pair(0, 0); });

  const std::vector<size_t> clusters = clustersOf(map, affinityOf(map, sample, maps), lineBytes);
  std::vector<double> clusterHeat(map.slots.size());
  for (size_t slot : rules.movable())
    clusterHeat[clusters[slot]] = std::max(clusterHeat[clusters[slot]], heat[slot]);
  propose([&](size_t slot) { return std::pair(-clusterHeat[clusters[slot]], heat[slot] > 0 ? clusters[slot] : 0); });
  return proposals;
}

} // namespace memreel::analysis
