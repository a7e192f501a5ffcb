#include "query/location.h"

#include "names/within.h"
#include "query/parallel.h"
#include "query/selection.h"
#include "replay/contents.h"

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
names::Place nameAddress(const names::Names &names, uint32_t process, const AddressRange &range, bool hasSize,
                         std::optional<Position> at) {
  names::Place place = names.describe(process, range.first, range.last - range.first + 1, at);
  const uint64_t room = place.object ? place.object->address + place.object->size - range.first : 0;
  for (uint64_t size = 2; !hasSize && !place.type && size <= std::min<uint64_t>(room, 16); size *= 2)
    if (names::Place wider = describeWithin(names, *place.object, range.first, size); wider.type && !isAggregate(wider))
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
    const MemoryState found = memory.stateBefore({process, address, bytes.size()}, limit);
    std::ranges::copy(found.bytes, bytes.begin());
    return found.allSeen();
  };
  const std::string_view bare = withoutDecoration(text);
  const std::optional<AddressRange> range = AddressRange::parse(bare);
  if (!range) {
    names::Place place = names.locate(text, at, read, pid, thread);
    if (place.size == 0 || place.size - 1 > UINT64_MAX - place.address)
      throw Error(fmt::format("{} has no bytes to ask about; name an element of it, or give 0xADDRESS:SIZE", text));
    return {std::move(place), false, instant};
  }
  const uint32_t process = names.locate(fmt::format("{:#x}", range->first), at, read, pid, thread).process;
  return {nameAddress(names, process, *range, bare.find_first_of(":-") != std::string_view::npos, at), true, instant};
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
