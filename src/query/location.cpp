#include "query/location.h"

#include "names/within.h"

#include <fmt/core.h>

namespace memreel::query {
namespace {

/// Without the cast and the symbol that gdb prints around an address: "(int *) 0x4010 <count>".
std::string_view withoutDecoration(std::string_view text) {
  if (const size_t cast = text.find(") 0x"); text.starts_with('(') && cast != std::string_view::npos)
    text.remove_prefix(cast + 2);
  return text.ends_with('>') ? text.substr(0, text.find(" <")) : text;
}

/// With no size, an address stands for the scalar that starts there, as it would in a debugger.
names::Place nameAddress(const names::Names &names, uint32_t process, const scan::AddressRange &range, bool hasSize,
                         std::optional<Position> at) {
  names::Place place = names.describe(process, range.first, range.last - range.first + 1, at);
  const uint64_t room = place.object ? place.object->address + place.object->size - range.first : 0;
  for (uint64_t size = 2; !hasSize && !place.type && size <= std::min<uint64_t>(room, 16); size *= 2)
    if (names::Place wider = describeWithin(names, *place.object, range.first, size); wider.type && !isAggregate(wider))
      return wider;
  return place;
}

} // namespace

Location locate(const names::Names &names, Memory &memory, const std::string &text, std::optional<Position> at,
                uint32_t pid, uint32_t thread) {
  const Instant instant = memory.timeline().after(at);
  const auto read = [&](uint32_t process, uint64_t address, std::span<uint8_t> bytes, std::optional<Position> before) {
    if (bytes.size() > UINT64_MAX - address)
      return false;
    const Instant limit = before ? std::min(instant, memory.timeline().ofEvent(*before)) : instant;
    const MemoryState found = memory.stateBefore({process, address, bytes.size()}, limit);
    std::ranges::copy(found.bytes, bytes.begin());
    return found.allSeen();
  };
  const std::string_view bare = withoutDecoration(text);
  const std::optional<scan::AddressRange> range = scan::AddressRange::parse(bare);
  if (!range) {
    names::Place place = names.locate(text, at, read, pid, thread);
    if (place.size == 0 || place.size - 1 > UINT64_MAX - place.address)
      throw Error(fmt::format("{} has no bytes to ask about; name an element of it, or give 0xADDRESS:SIZE", text));
    return {std::move(place), false, instant};
  }
  const uint32_t process = names.locate(fmt::format("{:#x}", range->first), at, read, pid, thread).process;
  return {nameAddress(names, process, *range, bare.find_first_of(":-") != std::string_view::npos, at), true, instant};
}

void resolveLocations(const names::Names &names, Memory &memory, scan::FilterOptions &filters) {
  for (const std::string &text : std::exchange(filters.locations, {})) {
    const Location location = locate(names, memory, text, memory.timeline().resolveRange(filters.from, filters.to).last,
                                     filters.pids.size() == 1 ? filters.pids.front() : 0,
                                     filters.threads.size() == 1 ? filters.threads.front() : 0);
    const Span span = location.span();
    const Lifetime lifetime = lifetimeOf(memory, location);
    filters.addresses.push_back(
        {span.address, span.last(), lifetime.born, memory.timeline().lineage(span.process, lifetime.reused)});
  }
}

Lifetime lifetimeOf(const Memory &memory, const Location &location) {
  Lifetime lifetime;
  if (!location.place.object)
    return lifetime;
  const names::Object &object = *location.place.object;
  const scan::Timeline &timeline = memory.timeline();
  if (object.declaration->kind < names::ObjectKind::Heap || !object.born) {
    lifetime.born = object.born ? timeline.before(*object.born) : kStart;
    lifetime.released = lifetime.reused = object.released ? timeline.ofEvent(*object.released) : kEnd;
    return lifetime;
  }
  const uint64_t address =
      location.place.address - object.address < object.size ? location.place.address : object.address;
  const std::optional<scan::BlockLife> life =
      memory.heap().lifeOf(object.process, address, timeline.ofEvent(*object.born));
  if (life && !isShared(timeline, memory.heap(), location.span(), location.at))
    lifetime.born = life->firstBorn;
  if (life && life->release && object.released) {
    lifetime.released = life->release->instant;
    lifetime.reused = life->reused;
  }
  return lifetime;
}

} // namespace memreel::query
