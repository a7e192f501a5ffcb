#include "query/crash/stray_writes.h"

#include "names/scene.h"
#include "scan/scan.h"

#include <algorithm>

namespace memreel::query {
namespace {

constexpr uint64_t kLargestStride = 256;
/// A helper that overflows a block may also write soundly to unnamed memory elsewhere, which must not hide that.
constexpr unsigned kRegionBits = 30;

using RunsBySite = std::map<std::pair<const Site *, uint64_t>, StrayWrites>; // and by region

void addWrite(RunsBySite &runs, const Site *site, Instant instant, uint64_t first, uint64_t last) {
  const auto [entry, isNew] = runs.try_emplace({site, first >> kRegionBits});
  StrayWrites &run = entry->second;
  if (isNew || first > run.highest + kLargestStride || last + kLargestStride < run.lowest)
    run = {instant, first, first, last};
  run.lowest = std::min(run.lowest, first);
  run.highest = std::max(run.highest, last);
}

} // namespace

std::vector<StrayWrites> findStrayWrites(const names::Names &names, Memory &memory, uint32_t process, Instant before) {
  const Trace &trace = memory.trace();
  std::vector<bool> isWanted(trace.epochs().size());
  for (const scan::ScopedEpoch &epoch : memory.timeline().epochsOf(process, before))
    isWanted[epoch.epoch] = true;
  const std::map<uint32_t, Instant> lineage = memory.timeline().lineage(process, before);
  scan::FilterOptions filters;
  filters.writes = true;
  const scan::Scan scan(trace, {.filters = filters,
                                .range = scan::Range{.before = before},
                                .wantsEpoch = [&](size_t epoch) { return isWanted[epoch]; },
                                .jobs = memory.options().jobs,
                                .advance = memory.options().progress("ticks searched for stray writes", 0)});

  RunsBySite all;
  std::vector<std::optional<names::Scene>> scenes(support::threadsFor(memory.options().jobs));
  scan.forEachPart(scan::Split::ByTime, [&](size_t, unsigned worker, scan::Reader &reader) -> support::Merge {
    names::Scene &scene = scenes[worker] ? *scenes[worker] : scenes[worker].emplace(names);
    scene.follow(reader);
    RunsBySite runs;
    while (const Access *write = reader.next()) {
      const names::Object *object = scene.resolve(*write).object;
      const uint64_t end = write->address + write->value.size();
      const uint64_t first = object ? object->address + object->size : write->address;
      if (first < end && !replay::replaySite(*write->site).defines && reader.instant() < lineage.at(write->process))
        addWrite(runs, write->site, reader.instant(), first, end - 1);
    }
    return [&all, runs = std::move(runs)] {
      for (const auto &[key, run] : runs)
        all[key] = run;
    };
  });
  memory.noteFailures(scan.failures());

  std::vector<StrayWrites> found;
  for (const auto &[key, run] : all)
    found.push_back(run);
  std::ranges::sort(found, [](const StrayWrites &left, const StrayWrites &right) { return right.first < left.first; });
  return found;
}

} // namespace memreel::query
