// Which lines of code deserve advice on their misses, and what it says.
#include "analysis/cache/cache_answer.h"

#include <fmt/core.h>

namespace memreel::analysis {
namespace {

using Kind = CacheAdvice::Kind;

// A line gets advice if it has this many misses, this share of the cost of all, and this share of its own lookups.
// How often threads take a line from one another depends on the simulation's turns, so that needs no such share.
constexpr uint64_t kFewestMisses = 1000;
constexpr uint64_t kOneInSoManyMisses = 10;
constexpr uint64_t kOneInSoManyLookups = 20;

std::optional<CacheAdvice> adviseOn(const Row<CacheCounts> &row, uint32_t lineBytes) {
  const CacheCounts &counts = row.counts;
  const uint64_t misses = counts.l1().fetches();
  auto isMost = [&](uint64_t part) { return part > misses / 2; };
  auto advice = [&](Kind kind, int64_t stride = 0) { return CacheAdvice{kind, row.group.location, counts, stride}; };

  const std::vector<Strides::Entry> strides = counts.strides.mostCommon();
  const int64_t stride = !strides.empty() && isMost(strides.front().count) ? strides.front().bytes : 0;
  const bool skips = stride >= int64_t{lineBytes} || stride <= -int64_t{lineBytes};
  const bool wastes = counts.usedBytes <= misses * lineBytes / 2;
  if (isMost(counts.taken))
    return advice(Kind::Coherence);
  if (wastes && skips && counts.neighbourSweeps > counts.sweeps / 2)
    return advice(counts.streamedBytes > counts.usedBytes / 4 ? Kind::Tile : Kind::LoopOrder, stride);
  if (isMost(counts.l1().conflict))
    return advice(Kind::Conflict, stride);
  if (wastes && (skips || isMost(counts.l1().exposed)))
    return skips ? advice(Kind::Stride, stride) : advice(Kind::Scattered);
  return std::nullopt;
}

std::string adviceText(const CacheAdvice &advice, const CacheResult &result) {
  const LevelCounts &l1 = advice.counts.l1();
  const std::string share =
      fmt::format("It has {} of the L1 misses.", percent(l1.misses(), result.total.l1().misses()));
  const std::string use = fmt::format("only {} of each cache line that it fetches is used",
                                      percent(advice.counts.usedBytes, l1.fetches() * result.options.shape.l1.line));
  const auto stride = static_cast<uint64_t>(advice.stride);
  const std::string step = grouped(std::min(stride, -stride));
  switch (advice.kind) {
  case Kind::LoopOrder:
    return fmt::format("{} Its inner loop steps {} bytes at a time while an outer loop moves on to the neighbouring "
                       "bytes, so {}. Swap the loops, so that the inner one walks through neighbours.",
                       share, step, use);
  case Kind::Tile:
    return fmt::format(
        "{} It steps {} bytes at a time through one array, so {}, while it walks through neighbours in "
        "another. Swapping the loops would only move the long steps to that one. Tile the loops, so that "
        "they finish a small square, such as 16 by 16 elements, before the next.",
        share, step, use);
  case Kind::Stride:
    return fmt::format("{} It steps {} bytes at a time, and {}. Keep the data that it needs together; if that is a few "
                       "fields of a struct, `memreel layout` suggests an order.",
                       share, step, use);
  case Kind::Scattered:
    return fmt::format("{} It jumps about, and {}. Visit the data in the order in which it lies, or keep what is used "
                       "together in one line; `memreel layout` shows how for a struct.",
                       share, use);
  case Kind::Conflict:
    return fmt::format("{} Of those, {} are conflicts: the data would fit, but its addresses compete for a few sets. "
                       "Pad rows or arrays by a cache line, so that they are not a power of two apart.",
                       share, percent(l1.conflict, l1.misses()));
  case Kind::Coherence:
    break;
  }
  return fmt::format("{} Of those, {} follow another thread's write to the same cache line. `memreel sharing` tells "
                     "whether padding would cure that.",
                     share, percent(advice.counts.taken, l1.fetches()));
}

} // namespace

Finding findingOf(const CacheAdvice &advice, const CacheResult &result) {
  constexpr std::array<std::pair<const char *, const char *>, 6> kKindsAndTitles = {{
      {"loop_order", "The loops in {} are nested the slow way round"},
      {"tile", "The loops in {} cross one of their arrays the slow way"},
      {"stride", "A loop in {} uses little of each cache line"},
      {"scattered", "Accesses in {} jump about in memory"},
      {"conflict", "Data in {} competes for a few cache sets"},
      {"coherence", "Other threads keep taking the cache lines that {} uses"},
  }};
  const auto [kind, title] = kKindsAndTitles[static_cast<size_t>(advice.kind)];
  const uint64_t misses = advice.counts.l1().misses();
  return {.kind = kind,
          .title = fmt::format(fmt::runtime(title), functionAsCode(*advice.line)),
          .text = adviceText(advice, result),
          .places = {advice.line},
          .share = ratio(misses, result.total.l1().misses()),
          .shareOf = "L1 misses",
          .cost = advice.counts.cost()};
}

std::vector<CacheAdvice> adviseOn(const std::vector<Row<CacheCounts>> &lines, const CacheCounts &total,
                                  uint32_t lineBytes) {
  std::vector<CacheAdvice> all;
  for (const Row<CacheCounts> &row : lines) {
    const uint64_t misses = row.counts.l1().fetches();
    if (misses < kFewestMisses || row.counts.cost() < total.cost() / kOneInSoManyMisses)
      continue;
    if (std::optional<CacheAdvice> advice = adviseOn(row, lineBytes);
        advice && (advice->kind == Kind::Coherence || misses >= row.counts.lookups / kOneInSoManyLookups))
      all.push_back(std::move(*advice));
  }
  std::ranges::sort(all, {},
                    [](const CacheAdvice &advice) { return std::pair(-advice.counts.cost(), advice.line->line); });
  return all;
}

} // namespace memreel::analysis
