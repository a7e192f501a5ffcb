// When the bytes of a location are its own.
#include "query/location.h"
#include "replay/heap_merger.h"

namespace memreel::query {
namespace {

struct Note {
  Instant instant;
  bool isResize = false; // the one call both released and allocated the address
};

/// The allocation or release of an address at a position, found without reading every note.
std::optional<Note> findNote(const Trace &trace, Position position, uint64_t address, bool allocates) {
  const Trace::Contents &contents = trace.contents();
  const std::vector<uint64_t> &chunks = contents.index().streams.at(position.stream).heapChunks;
  std::vector<format::HeapNote> notes;
  const auto endsEarlier = [&](uint64_t chunk) {
    contents.file().readHeapNotes(chunk, notes);
    return notes.empty() || notes.back().tick < position.tick;
  };
  std::optional<Note> found;
  bool wasReleased = false;
  try {
    for (auto chunk = std::ranges::partition_point(chunks, endsEarlier); chunk != chunks.end(); ++chunk) {
      contents.file().readHeapNotes(*chunk, notes);
      for (const format::HeapNote &note : notes) {
        if (note.tick > position.tick)
          return found;
        if (note.tick < position.tick || note.address != address)
          continue;
        const bool isAllocation =
            HeapMoment{{}, {.kind = static_cast<HeapEventKind>(note.action()), .position = {}}}.allocates();
        if (isAllocation == allocates)
          found = Note{{note.stamp, position.stream, position.tick}, wasReleased};
        wasReleased = !isAllocation;
      }
    }
  } catch (const Error &) {
    return std::nullopt;
  }
  return found;
}

} // namespace

bool HeapMoment::allocates() const {
  return event.kind == HeapEventKind::Allocate || event.kind == HeapEventKind::Map ||
         event.kind == HeapEventKind::PoolAllocate;
}

std::vector<HeapMoment> heapMomentsOf(const Timeline &timeline, const Span &span, Instant before) {
  const std::map<uint32_t, Instant> limits = timeline.lineage(span.process, before);
  std::map<std::pair<uint64_t, bool>, uint64_t> sizes; // by address and by whether it is of a pool
  std::vector<HeapMoment> found;
  try {
    for (replay::HeapMerger events(timeline.trace().contents()); events.peek(); events.advance()) {
      const HeapEvent &event = *events.peek();
      if (event.address > span.last())
        continue;
      const std::pair key(event.address, event.kind >= HeapEventKind::PoolAllocate);
      // A release has no size. A second release of a block is shown too.
      const auto known = event.size == 0 ? sizes.find(key) : sizes.end();
      HeapMoment moment{{events.stamp(), event.position.stream, event.position.tick}, event};
      if (known != sizes.end() && !moment.allocates())
        moment.event.size = known->second;
      if (!span.overlaps(event.address, moment.event.size)) {
        if (moment.allocates())
          sizes.erase(key);
        continue;
      }
      // It happened in the call that has the tick before its position.
      const Instant call{moment.instant.stamp, moment.instant.stream, std::max<uint64_t>(moment.instant.tick, 1) - 1};
      if (const auto limit = limits.find(event.process); limit == limits.end() || !(call < limit->second))
        continue;
      if (moment.allocates())
        sizes[key] = event.size;
      found.push_back(moment);
    }
  } catch (const Error &) {
    return found;
  }
  return found;
}

Lifetime lifetimeOf(const Timeline &timeline, const Location &location) {
  Lifetime lifetime;
  if (!location.place.object)
    return lifetime;
  const names::Object &object = *location.place.object;
  if (object.declaration->kind < names::ObjectKind::Heap) {
    lifetime.born = object.born ? timeline.before(*object.born) : kStart;
    lifetime.released = lifetime.reused = object.released ? timeline.ofEvent(*object.released) : kEnd;
    return lifetime;
  }
  const std::optional<Note> birth =
      object.born ? findNote(timeline.trace(), *object.born, object.address, true) : std::nullopt;
  const std::optional<Note> release =
      object.released ? findNote(timeline.trace(), *object.released, object.address, false) : std::nullopt;
  lifetime.born = birth ? birth->instant : kStart;
  lifetime.released = release ? release->instant : object.released ? timeline.ofEvent(*object.released) : kEnd;
  // The rest takes all the notes of the trace.
  const bool isResized = birth && birth->isResize;
  if (!isResized && (!object.released || location.isAddress))
    return lifetime;
  const std::vector<HeapMoment> moments = heapMomentsOf(timeline, location.span(), kEnd);
  bool isLive = false;
  for (auto moment = moments.begin(); moment != moments.end() && !(lifetime.reused < kEnd); ++moment) {
    if (!moment->allocates())
      continue;
    const bool resizes = moment != moments.begin() && !moment[-1].allocates() &&
                         moment[-1].event.position == moment->event.position &&
                         moment[-1].event.address == moment->event.address;
    if (isResized && !isLive && !resizes && moment->event.address == object.address)
      lifetime.born = moment->instant;
    if (isLive && !(moment->instant < lifetime.released))
      lifetime.reused = moment->instant;
    isLive |= !object.born || moment->event.position == object.born;
  }
  return lifetime;
}

} // namespace memreel::query
