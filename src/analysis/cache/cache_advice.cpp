#include "analysis/cache/cache.h"

namespace memreel::analysis {
namespace {

using Kind = CacheAdvice::Kind;

// A line gets advice if it has this many misses, this share of all misses, and this share of its own lookups.
constexpr uint64_t kFewestMisses = 1000;
constexpr uint64_t kOneInSoManyMisses = 10;
constexpr uint64_t kOneInSoManyLookups = 20;

std::optional<CacheAdvice> adviseOn(const Row<CacheCounts> &row, uint32_t lineBytes) {
  const CacheCounts &counts = row.counts;
  const uint64_t misses = counts.l1().misses();
  auto isMost = [&](uint64_t part) { return part > misses / 2; };
  auto advice = [&](Kind kind, int64_t stride = 0) { return CacheAdvice{kind, row.group.location, counts, stride}; };

  const std::vector<Strides::Entry> strides = counts.strides.ranked();
  const int64_t stride = !strides.empty() && isMost(strides.front().count) ? strides.front().bytes : 0;
  const bool skips = stride >= int64_t{lineBytes} || stride <= -int64_t{lineBytes};
  const bool wastes = counts.usedBytes <= misses * lineBytes / 2;
  if (isMost(counts.l1().coherence))
    return advice(Kind::Coherence);
  if (wastes && skips && counts.neighbourSweeps > counts.sweeps / 2)
    return advice(Kind::LoopOrder, stride);
  if (isMost(counts.l1().conflict))
    return advice(Kind::Conflict, stride);
  if (wastes)
    return skips ? advice(Kind::Stride, stride) : advice(Kind::Scattered);
  return std::nullopt;
}

} // namespace

std::vector<CacheAdvice> adviseOn(const std::vector<Row<CacheCounts>> &lines, const CacheCounts &total,
                                  uint32_t lineBytes) {
  std::vector<CacheAdvice> all;
  for (const Row<CacheCounts> &row : lines) {
    const uint64_t misses = row.counts.l1().misses();
    if (misses < std::max(kFewestMisses, total.l1().misses() / kOneInSoManyMisses))
      break;
    if (std::optional<CacheAdvice> advice = adviseOn(row, lineBytes);
        advice && misses >= row.counts.lookups / kOneInSoManyLookups)
      all.push_back(std::move(*advice));
  }
  return all;
}

} // namespace memreel::analysis
