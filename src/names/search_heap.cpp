// Searches that ask the heap's timeline.
#include "names/search.h"

#include <set>

namespace memreel::names {
namespace {

Object objectOf(Names::Parts &parts, const scan::BlockLife &life, uint32_t process) {
  Object object = objectOf(life.block, parts.sites().shapeOf(life.block.site), process);
  if (life.release) {
    object.released = life.release->event.position;
    object.releasedBy = parts.sites().lineOf(life.release->note);
  }
  return object;
}

} // namespace

std::optional<Object> findBlock(Names::Parts &parts, uint32_t process, uint64_t address, const When &when,
                                const When &until) {
  const std::optional<scan::BlockLife> life = parts.heap().lifeOf(process, address, when.instant(), until.instant());
  return life ? std::optional(objectOf(parts, *life, process)) : std::nullopt;
}

SerialSearch findBlock(Names::Parts &parts, uint32_t process, std::string_view site, uint64_t serial, const When &at) {
  for (const scan::AllocationSites::Key &key : parts.heap().summary().sites) {
    const Shape &shape = parts.sites().shapeOf(scan::HeapSummary::noteOf(key));
    if (shape.declaration->name != site)
      continue;
    const std::optional<scan::BlockLife> life = parts.heap().lifeOfSerial(process, shape.counter, serial, at.instant());
    return {life ? std::optional(objectOf(parts, *life, process)) : std::nullopt,
            parts.heap().countBefore(process, shape.counter, at.instant())};
  }
  return {};
}

std::map<std::string, std::vector<uint32_t>> listSites(Names::Parts &parts) {
  const scan::HeapSummary &summary = parts.heap().summary();
  std::vector<std::set<uint32_t>> owners(summary.sites.size());
  for (const scan::HeapSummary::Chunk &chunk : summary.chunks)
    for (const auto &[site, count] : chunk.counts)
      owners[site].insert(parts.trace.contents().stream(chunk.stream).process);
  std::map<std::string, std::set<uint32_t>> byName;
  for (size_t site = 0; site < owners.size(); ++site)
    byName[parts.sites().shapeOf(scan::HeapSummary::noteOf(summary.sites[site])).declaration->name].merge(owners[site]);
  std::map<std::string, std::vector<uint32_t>> sites;
  for (const auto &[name, processes] : byName)
    sites[name].assign(processes.begin(), processes.end());
  return sites;
}

} // namespace memreel::names
