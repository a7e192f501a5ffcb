#include "analysis/sharing/sharing_tally.h"

#include "names/names.h"

#include <fmt/core.h>

namespace memreel::analysis {

SharingCounts &SharingCounts::operator+=(const SharingCounts &other) {
  falseTransfers += other.falseTransfers;
  trueTransfers += other.trueTransfers;
  seenTransfers += other.seenTransfers;
  return *this;
}

uint32_t SharingTally::placeOf(uint32_t expression) {
  if (expression >= places_.size()) {
    places_.resize(expression + 1);
    byContext_.resize(expression + 1);
  }
  if (places_[expression] == 0) {
    const Context &context = run_.contexts()[expression];
    const std::string key = keyOf(groupOf(context, GroupBy::Line)) + keyOf(groupOf(context, GroupBy::Field));
    places_[expression] = placesByKey_.try_emplace(key, placesByKey_.size() + 1).first->second;
  }
  return places_[expression];
}

void SharingTally::add(LinePlace line, const std::vector<Conflict> &conflicts) {
  ++lines_;
  for (const Conflict &conflict : conflicts) {
    const auto &[victim, writer, isFalse, possible] = conflict;
    if (!victim.counted && !writer.counted)
      continue;
    const uint32_t one = placeOf(victim.lead.expression);
    const uint32_t other = placeOf(writer.lead.expression);
    byContext_[victim.lead.expression] += {isFalse ? possible : 0, isFalse ? 0 : possible, victim.seenTransfers};
    Pair &pair = pairs_[{std::min(one, other), std::max(one, other), isFalse}];
    pair.possibleTransfers += possible;
    pair.seenTransfers += victim.seenTransfers;
    pair.cacheLines += std::exchange(pair.lastLine, lines_) != lines_;
    pair.threads.insert({victim.lead.thread, writer.lead.thread});
    if (possible > pair.busiest.possibleTransfers) {
      pair.busiest = conflict;
      pair.busiestLine = line;
    }
  }
}

SharingSide SharingTally::sideOf(const Party &party, LinePlace line) const {
  const Context &context = run_.contexts()[party.lead.expression];
  SharingSide side{context.line,
                   groupOf(context, GroupBy::Field),
                   context.declaration,
                   {},
                   line.address + party.firstByte(),
                   uint32_t(party.lead.size),
                   party.lead.thread,
                   party.reads,
                   party.writes};
  if (!side.object) {
    side.name = fmt::format("{:#x}", side.address);
    return side;
  }
  // Only a global is sure to be still there, and to take no replay.
  if (side.object->kind == names::ObjectKind::Global)
    side.name = run_.names().describe(line.process, side.address, side.size, std::nullopt).name;
  if (!side.name.empty())
    return side;
  const int64_t offset = int64_t{party.firstByte()} - party.lead.objectStart;
  side.name = side.object->name;
  if (party.lead.objectStart != INT32_MIN && offset > 0)
    side.name += fmt::format("+{}", offset);
  if (context.member)
    side.name = context.member->name + " at " + side.name;
  return side;
}

SharingPair SharingTally::describe(const Pair &pair) const {
  std::array parties = {pair.busiest.victim, pair.busiest.writer};
  if (std::pair(parties[1].firstByte(), parties[1].lead.thread) <
      std::pair(parties[0].firstByte(), parties[0].lead.thread))
    std::swap(parties[0], parties[1]);
  const std::vector<Process> &processes = run_.trace().processes();
  const auto process = std::ranges::find(processes, pair.busiestLine.process, &Process::id);
  SharingPair described{pair.busiest.isFalse,
                        pair.possibleTransfers,
                        pair.seenTransfers,
                        pair.cacheLines,
                        {pair.threads.begin(), pair.threads.end()},
                        process == processes.end() ? 0 : process->pid,
                        {sideOf(parties[0], pair.busiestLine), sideOf(parties[1], pair.busiestLine)},
                        {}};
  if (described.isFalse)
    described.cure = cureFor(described.sides, parties, options_.lineBytes);
  return described;
}

void SharingTally::fill(SharingResult &result, const Grouping &grouping) const {
  result.rows = grouping.rank(byContext_, [](const SharingCounts &counts) {
    return std::pair(counts.falseTransfers + counts.trueTransfers, counts.falseTransfers);
  });
  for (const Row<SharingCounts> &row : result.rows)
    result.total += row.counts;
  std::vector<const Pair *> listed;
  for (const auto &[key, pair] : pairs_)
    if (pair.possibleTransfers >= options_.least)
      listed.push_back(&pair);
  auto rank = [](const Pair *pair) {
    return std::tuple(!pair->busiest.isFalse, ~pair->possibleTransfers, pair->busiest.victim.lead.expression,
                      pair->busiest.writer.lead.expression);
  };
  std::ranges::sort(listed, {}, rank);
  for (const Pair *pair : listed)
    result.pairs.push_back(describe(*pair));
}

} // namespace memreel::analysis
