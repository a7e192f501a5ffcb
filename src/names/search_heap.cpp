// Searches that read the heap notes.
#include "names/search.h"
#include "replay/heap_merger.h"

#include <set>

namespace memreel::names {
namespace {

/// Visits the events that have made a process's heap what it is `until` then.
template <class Visit>
void forEachEvent(Names::Parts &parts, uint32_t process, Moment &until, const Visit &visit) {
  const std::vector<Ancestor> lineage = parts.program().lineageOf(process);
  for (replay::HeapMerger events(parts.trace.contents()); events.peek(); events.advance()) {
    const HeapEvent &event = *events.peek();
    const auto owner = std::ranges::find(lineage, event.process, &Ancestor::process);
    if (owner == lineage.end() || events.stamp() > owner->stamp)
      continue;
    if (!until.follows(event.position, events.stamp()))
      return;
    visit(event, events.note());
  }
}

/// A block, and its end once that has come.
struct Lifetime {
  Extent block;
  HeapEventKind kind;
  std::optional<format::HeapNote> release{};
  Position released{};

  /// `address` is the one that matters, if only part of a mapping goes.
  void see(const HeapEvent &event, const format::HeapNote &note, uint64_t address) {
    const bool ends = event.kind == HeapEventKind::Unmap
                          ? kind != HeapEventKind::Allocate && address - event.address < event.size
                          : event.address == block.address &&
                                event.kind == (kind == HeapEventKind::PoolAllocate ? HeapEventKind::PoolRelease
                                                                                   : HeapEventKind::Release);
    if (ends && !release) {
      release = note;
      released = event.position;
    }
  }

  Object object(Names::Parts &parts, uint32_t process) const {
    Object object = objectOf(block, process);
    if (release) {
      object.released = released;
      object.releasedBy = parts.sites().lineOf(*release);
    }
    return object;
  }
};

} // namespace

std::optional<Object> findBlock(Names::Parts &parts, uint32_t process, uint64_t address, Moment &when, Moment &until) {
  BlockMaker maker(parts.sites());
  std::vector<uint64_t> serials;
  std::optional<Lifetime> outer;
  std::optional<Lifetime> pooled;
  bool isPast = false;
  forEachEvent(parts, process, until, [&](const HeapEvent &event, const format::HeapNote &note) {
    if (!allocates(event)) {
      if (outer)
        outer->see(event, note, address);
      if (pooled)
        pooled->see(event, note, address);
      return;
    }
    isPast = isPast || !when.follows(event.position, note.stamp);
    if (isPast)
      return;
    if (const Extent block = maker.make(event, note, serials); block.contains(address)) {
      pooled.reset();
      (event.kind == HeapEventKind::PoolAllocate ? pooled : outer) = Lifetime{block, event.kind};
    }
  });
  if (pooled && !pooled->release && outer) {
    pooled->release = outer->release;
    pooled->released = outer->released;
  }
  const std::optional<Lifetime> &found = pooled ? pooled : outer;
  return found ? std::optional(found->object(parts, process)) : std::nullopt;
}

SerialSearch findBlock(Names::Parts &parts, uint32_t process, std::string_view site, uint64_t serial, Moment &at) {
  BlockMaker maker(parts.sites());
  std::vector<uint64_t> serials;
  std::optional<Lifetime> found;
  SerialSearch result;
  forEachEvent(parts, process, at, [&](const HeapEvent &event, const format::HeapNote &note) {
    if (!allocates(event)) {
      if (found)
        found->see(event, note, found->block.address);
    } else if (maker.shapeOf(note).declaration->name == site) {
      const Extent block = maker.make(event, note, serials);
      result.count = block.serial;
      if (block.serial == serial)
        found = Lifetime{block, event.kind};
    }
  });
  if (found)
    result.block = found->object(parts, process);
  return result;
}

std::map<std::string, std::vector<uint32_t>> listSites(Names::Parts &parts) {
  BlockMaker maker(parts.sites());
  std::unordered_map<std::string_view, std::set<uint32_t>> owners;
  for (replay::HeapMerger events(parts.trace.contents()); events.peek(); events.advance())
    if (allocates(*events.peek()))
      owners[maker.shapeOf(events.note()).declaration->name].insert(events.peek()->process);
  std::map<std::string, std::vector<uint32_t>> sites;
  for (const auto &[name, processes] : owners)
    sites[std::string(name)].assign(processes.begin(), processes.end());
  return sites;
}

} // namespace memreel::names
