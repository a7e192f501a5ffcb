#include "query/location.h"

#include "query/parallel.h"
#include "query/selection.h"
#include "replay/heap_merger.h"

#include <fmt/core.h>

namespace memreel::query {
namespace {

bool isBlock(const names::Object &object) {
  return object.declaration->kind == names::ObjectKind::Heap || object.declaration->kind == names::ObjectKind::Mapping;
}

/// With no size, an address stands for the scalar that starts there, as it would in a debugger.
names::Place nameAddress(const names::Names &names, uint32_t process, const AddressRange &range, bool hasSize,
                         std::optional<Position> at) {
  names::Place place = names.describe(process, range.first, range.last - range.first + 1, at);
  const uint64_t room = place.object ? place.object->address + place.object->size - range.first : 0;
  for (uint64_t size = 2; !hasSize && !place.type && size <= std::min<uint64_t>(room, 16); size *= 2)
    if (names::Place wider = names.describe(process, range.first, size, at); wider.type && !isAggregate(wider))
      return wider;
  return place;
}

} // namespace

Position parseMoment(const Trace &trace, const std::string &text, std::string_view option) {
  if (const std::optional<Position> position = Position::parse(text)) {
    const auto &streams = trace.contents().index().streams;
    const auto stream = streams.find(position->stream);
    const auto epochs = trace.contents().epochsOf(position->stream);
    if (stream == streams.end() || position->tick > std::max(stream->second.end ? stream->second.end->tick : 0,
                                                             epochs.empty() ? 0 : epochs.back()->epoch.endTick))
      throw Error(fmt::format("{} {} is not in this trace; take a position from `memreel dump`", option, text));
    return *position;
  }
  const auto mark = std::ranges::find(trace.marks(), text, &Mark::name);
  if (mark == trace.marks().end())
    throw Error(fmt::format("{} '{}' is neither a position, such as 1:200, nor a mark; `memreel info` lists the marks",
                            option, text));
  return {mark->position.stream, std::max<uint64_t>(mark->position.tick, 1) - 1};
}

Location locate(const names::Names &names, Memory &memory, const std::string &text, std::optional<Position> at,
                uint32_t pid, uint32_t thread) {
  const Instant instant = memory.timeline().after(at);
  const auto read = [&](uint32_t process, uint64_t address, std::span<uint8_t> bytes, std::optional<Position> before) {
    if (bytes.size() > UINT64_MAX - address)
      return false;
    const Instant limit = before ? std::min(instant, memory.timeline().ofEvent(*before)) : instant;
    const Recollection found = memory.recall({process, address, bytes.size()}, limit);
    std::ranges::copy(found.bytes, bytes.begin());
    return found.allSeen();
  };
  const std::optional<AddressRange> range = AddressRange::parse(text);
  if (!range) {
    names::Place place = names.locate(text, at, read, pid, thread);
    if (place.size == 0 || place.size - 1 > UINT64_MAX - place.address)
      throw Error(fmt::format("{} has no bytes to ask about; name an element of it, or give 0xADDRESS:SIZE", text));
    return {std::move(place), false, instant};
  }
  const uint32_t process = names.locate(fmt::format("{:#x}", range->first), at, read, pid, thread).process;
  return {nameAddress(names, process, *range, text.find_first_of(":-") != std::string::npos, at), true, instant};
}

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
  if (!isBlock(object)) {
    lifetime.born = object.born ? timeline.before(*object.born) : kStart;
    lifetime.released = lifetime.reused = object.released ? timeline.ofEvent(*object.released) : kEnd;
    return lifetime;
  }
  const std::vector<HeapMoment> moments = heapMomentsOf(timeline, location.span(), kEnd);
  auto birth = std::ranges::find_if(moments, [&](const HeapMoment &moment) {
    return moment.allocates() && moment.event.position == object.born && moment.event.address == object.address;
  });
  if (birth == moments.end())
    return lifetime;
  if (object.released) {
    const auto release = std::find_if(birth + 1, moments.end(), [&](const HeapMoment &moment) {
      return !moment.allocates() && moment.event.position == object.released;
    });
    const auto reuse = std::find_if(release, moments.end(), std::mem_fn(&HeapMoment::allocates));
    lifetime.released = release == moments.end() ? kEnd : release->instant;
    lifetime.reused = reuse == moments.end() ? kEnd : reuse->instant;
  }
  const auto isResize = [&](auto at) {
    return at - moments.begin() >= 2 && !at[-1].allocates() && at[-1].event.position == at->event.position &&
           at[-1].event.address == at->event.address && at[-2].allocates();
  };
  while (isResize(birth))
    birth -= 2;
  lifetime.born = birth->instant;
  return lifetime;
}

void resolveLocations(const names::Names &names, Memory &memory, FilterOptions &filters) {
  for (const std::string &text : std::exchange(filters.locations, {})) {
    const Location location = locate(names, memory, text, rangeOf(memory.timeline(), filters).last,
                                     filters.pids.size() == 1 ? filters.pids.front() : 0,
                                     filters.threads.size() == 1 ? filters.threads.front() : 0);
    const Span span = location.span();
    const Lifetime lifetime = lifetimeOf(memory.timeline(), location);
    filters.addresses.push_back(
        {span.address, span.last(), lifetime.born, memory.timeline().lineage(span.process, lifetime.reused)});
  }
}

std::vector<CallStack> stacksAt(const Trace &trace, const std::vector<Position> &positions, unsigned jobs) {
  std::vector<std::pair<const Epoch *, std::multimap<uint64_t, size_t>>> work;
  for (const Epoch &epoch : trace.epochs()) {
    std::multimap<uint64_t, size_t> wanted; // by tick
    for (size_t i = 0; i < positions.size(); ++i)
      if (positions[i].stream == epoch.stream && positions[i].tick >= epoch.firstTick &&
          positions[i].tick < epoch.endTick)
        wanted.emplace(positions[i].tick, i);
    if (!wanted.empty())
      work.emplace_back(&epoch, std::move(wanted));
  }
  std::vector<CallStack> stacks(positions.size());
  inParallel(trace, work.size(), jobs, [&](size_t item) {
    try {
      Cursor cursor = trace.read(*work[item].first);
      const Access *access = cursor.next();
      for (const auto &[tick, index] : work[item].second) {
        while (access && access->position.tick < tick)
          access = cursor.next();
        if (access && access->position.tick == tick)
          stacks[index] = cursor.callStack();
      }
    } catch (const Error &) {
      return; // whoever found the position has met the failure too
    }
  });
  return stacks;
}

} // namespace memreel::query
