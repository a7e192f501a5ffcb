#include "analysis/sharing/line_uses.h"

#include <algorithm>

namespace memreel::analysis {
namespace {

/// Threads that pass data through a line also touch other bytes of it, a few times. That is no false sharing.
constexpr uint64_t kHandOverRepeats = 16;

std::vector<Party> partiesOf(std::span<const LineUse> uses) {
  // Of an increment, the write says more than the read.
  auto weight = [](const LineUse &use) { return uint64_t{use.count} * (use.write ? 4 : 1); };
  std::vector<Party> parties;
  for (const LineUse &use : uses) {
    auto party = std::ranges::find_if(parties, [&](const Party &other) {
      return other.lead.phase == use.phase && other.lead.mask == use.mask &&
             (other.lead.count == 0) == (use.count == 0);
    });
    if (party == parties.end())
      party = parties.insert(party, {use});
    else if (std::pair(weight(use), use.write != 0) > std::pair(weight(party->lead), party->lead.write != 0))
      party->lead = use;
    (use.write ? party->writes : party->reads) += use.count;
    party->seenTransfers += use.seenTransfers;
    party->counted |= use.counted;
  }
  return parties;
}

/// How often so many of its accesses touch each of its bytes.
uint64_t repeatsOf(const Party &party, uint64_t accesses) {
  return std::max<uint64_t>(accesses * party.lead.size / std::popcount(party.lead.mask), 1);
}

struct ThreadBytes {
  uint32_t group;
  uint64_t touched = 0;
  uint64_t written = 0;
};

/// For each party, those of its whole thread.
std::vector<ThreadBytes> threadBytesOf(const std::vector<Party> &parties) {
  std::vector<ThreadBytes> all;
  all.reserve(parties.size());
  for (const Party &party : parties) {
    ThreadBytes &bytes = all.emplace_back(ThreadBytes{party.lead.group});
    for (const Party &other : parties)
      if (other.lead.group == bytes.group) {
        bytes.touched |= other.lead.mask;
        bytes.written |= other.writes != 0 ? other.lead.mask : 0;
      }
  }
  return all;
}

/// The writers of one kind that a victim faces.
struct Rivals {
  uint64_t writes = 0;
  uint64_t most = 0;
  const Party *busiest = nullptr;

  void add(const Party &writer, uint64_t count) {
    writes += count;
    if (count > most) {
      most = count;
      busiest = &writer;
    }
  }
};

} // namespace

std::vector<Conflict> conflictsOf(std::span<const LineUse> uses, const OrderedPhases &ordered) {
  const auto areApart = [&](const Party &one, const Party &other) {
    return std::ranges::binary_search(ordered, std::pair(one.lead.phase, other.lead.phase)) ||
           std::ranges::binary_search(ordered, std::pair(other.lead.phase, one.lead.phase));
  };
  const std::vector<Party> parties = partiesOf(uses);
  const std::vector<ThreadBytes> bytes = threadBytesOf(parties);
  std::vector<Conflict> conflicts;
  for (size_t v = 0; v < parties.size(); ++v) {
    const Party &victim = parties[v];
    const uint64_t accesses = std::max(victim.reads, victim.writes);
    const uint64_t repeats = repeatsOf(victim, accesses);
    Rivals ofSameBytes;
    Rivals ofOtherBytes;
    Rivals inHandOver;
    for (size_t w = 0; w < parties.size(); ++w) {
      const Party &writer = parties[w];
      if ((writer.writes == 0 && !writer.lead.write) || writer.lead.group == victim.lead.group)
        continue;
      // Between phases that are kept apart, the line moves only as often as was seen.
      if (writer.writes == 0 || areApart(victim, writer)) {
        inHandOver.add(writer, std::max<uint64_t>(writer.writes, 1));
        continue;
      }
      const uint64_t writerRepeats = repeatsOf(writer, writer.writes);
      const bool passData = (bytes[v].written & bytes[w].touched) | (bytes[w].written & bytes[v].touched);
      if (writer.lead.mask & victim.lead.mask)
        ofSameBytes.add(writer, writerRepeats);
      else if (passData && std::min(repeats, writerRepeats) < kHandOverRepeats)
        inHandOver.add(writer, writer.writes);
      else
        ofOtherBytes.add(writer, writer.writes);
    }
    const uint64_t trueTransfers = std::min(repeats, ofSameBytes.writes);
    const uint64_t falseTransfers = std::min(accesses, ofOtherBytes.writes);
    // Padding helps only if it takes away most of them.
    const bool isFalse = falseTransfers != 0 && falseTransfers >= 2 * trueTransfers;
    const uint64_t possible = std::max(isFalse ? falseTransfers : trueTransfers, victim.seenTransfers);
    const Party *writer = isFalse               ? ofOtherBytes.busiest
                          : ofSameBytes.busiest ? ofSameBytes.busiest
                                                : inHandOver.busiest;
    if (writer && possible != 0)
      conflicts.push_back({victim, *writer, isFalse, possible});
  }
  return conflicts;
}

} // namespace memreel::analysis
