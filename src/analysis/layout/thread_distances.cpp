#include "analysis/layout/thread_distances.h"

namespace memreel::analysis {
namespace {

/// Of the starts that its alignment allows a struct within a line, a bit for each at which the two slots meet in a
/// line.
uint64_t startsAtWhichTheyMeet(uint64_t lowerEnd, uint64_t upperBegin, uint64_t alignment, uint32_t lineBytes) {
  const uint64_t step = std::max<uint64_t>(alignment, (lineBytes + 63) / 64);
  uint64_t starts = 0;
  for (uint64_t start = 0; start < lineBytes; start += step)
    starts = starts << 1 | ((start + lowerEnd - 1) / lineBytes >= (start + upperBegin) / lineBytes);
  return starts;
}

} // namespace

bool bringsThreadsTogether(const StructMap &map, const std::vector<SlotCounts> &counts, const Arrangement &arrangement,
                           uint32_t lineBytes) {
  const auto meetings = [&](size_t one, size_t other, const auto &beginOf, uint64_t structSize) {
    if (beginOf(other) < beginOf(one))
      std::swap(one, other);
    const auto meet = [&](size_t lower, uint64_t upperBegin) {
      return startsAtWhichTheyMeet(beginOf(lower) + map.slots[lower].size, upperBegin, map.type->alignment, lineBytes);
    };
    return std::array{one == other ? 0 : meet(one, beginOf(other)), meet(other, structSize + beginOf(one))};
  };
  for (size_t written = 0; written < counts.size(); ++written) {
    for (size_t used = 0; counts[written].writers != 0 && used < counts.size(); ++used) {
      if (counts[used].users == 0 || std::has_single_bit(counts[written].writers | counts[used].users))
        continue;
      const auto before = meetings(written, used, [&](size_t slot) { return map.slots[slot].begin; }, map.size);
      const auto after =
          meetings(written, used, [&](size_t slot) { return arrangement.begins[slot]; }, arrangement.size);
      if ((after[0] & ~before[0]) != 0 || (after[1] & ~before[1]) != 0)
        return true;
    }
  }
  return false;
}

} // namespace memreel::analysis
