#include "query/memory/location_value.h"

#include "names/within.h"

#include <cstring>
#include <deque>

namespace memreel::query {
namespace {

using names::Place;

/// Each may replay an epoch or two.
constexpr size_t kMaxSearches = 32;
constexpr size_t kMaxPartsVisited = 1U << 14;

std::optional<uint64_t> wordAt(const LocationValue::Held &held, uint64_t address) {
  const uint64_t offset = address - held.foundFrom;
  uint64_t word = 0;
  for (uint64_t at = offset; at - offset < sizeof word; ++at)
    if (at >= held.found->seen.size() || !held.found->seen[at])
      return std::nullopt;
  std::memcpy(&word, &held.found->bytes[offset], sizeof word);
  return word;
}

/// A pointer that is older than the block at its address was meant for another.
bool wasWrittenBefore(const LocationValue::Held &held, uint64_t address, Instant born) {
  return std::ranges::any_of(held.found->runs, [&](const ByteRun &run) {
    return run.span.overlaps(address, 1) && run.write && !run.change && run.write->instant < born;
  });
}

bool liesIn(const Span &span, uint64_t address, uint64_t size) {
  return span.address - address < size && span.size <= size - (span.address - address);
}

} // namespace

LocationValue::LocationValue(const names::Names &names, Memory &memory, const Location &location,
                             std::optional<Position> at, size_t top)
    : names_(names), memory_(memory), at_(location.at), position_(at) {
  const Lifetime lifetime = lifetimeOf(memory, location);
  whole_ = hold(location, lifetime);
  // What a released object pointed at is shown as it was at that release.
  if (const std::optional<names::Object> &object = location.place.object;
      !location.isAddress && object && object->released) {
    position_ = object->released;
    at_ = std::min(at_, lifetime.released);
  }
  followSequences(top);
  addNew(doubts_, memory.failures());
}

const LocationValue::Held *LocationValue::elementsOf(const Place &sequence) const {
  const auto found = elements_.find({sequence.address, sequence.type});
  return found != elements_.end() ? &found->second : nullptr;
}

bool LocationValue::hasSequenceIn(const Place &place) const {
  const auto next = elements_.lower_bound({place.address, nullptr});
  return next != elements_.end() && next->first.first - place.address < place.size;
}

LocationValue::Held LocationValue::hold(const Location &location, const Lifetime &lifetime) {
  Span span = location.span();
  span.size = std::min(span.size, Memory::kMaxStateBytes);
  MemoryState found = memory_.stateBefore(span, limitOf(location, lifetime), Detail::LastWrite, lifetime.born);
  const auto doubt = [this](const std::string &text) {
    if (std::ranges::find(doubts_, text) == doubts_.end())
      doubts_.push_back(text);
  };
  std::ranges::for_each(found.doubts, doubt);
  for (const ByteRun &run : found.runs) {
    if (!run.change && !run.racingWrites.empty())
      doubt("writes to it raced, and `memreel who` lists them");
    if (run.last && !location.isAddress && !(run.last->instant < lifetime.released))
      doubt("it was used after its release, at " + run.last->position().toString() + ", and is shown as of then");
    if (run.last && run.last->uncertain)
      doubt("its last write may not have happened, since the thread was stopped near there");
  }
  Instant oldest = kEnd;
  for (const ByteRun &run : found.runs)
    oldest = std::min(oldest, run.last ? run.last->instant : kStart);
  for (UntracedCall &call :
       findUntracedCalls(memory_, location.place, found, std::max(oldest, lifetime.born), limitOf(location, lifetime)))
    if (!call.bytes.empty())
      calls_.emplace_back(location.place, std::move(call));
  return {location.place, std::make_shared<MemoryState>(std::move(found)), span.address};
}

/// The outermost first, so that the limits cut off what matters least.
void LocationValue::followSequences(size_t top) {
  std::deque<Held> parts = {whole_};
  size_t visited = 0;
  for (; !parts.empty(); parts.pop_front()) {
    const Held &held = parts.front();
    const Place &place = held.place;
    const auto add = [&](Place part) {
      if (isAggregate(part) && ++visited < kMaxPartsVisited)
        parts.push_back({std::move(part), held.found, held.foundFrom});
    };
    if (const std::optional<names::Sequence> sequence = place.type ? names::sequenceIn(*place.type) : std::nullopt) {
      std::optional<Held> elements = elementsOf(place) ? std::nullopt : follow(held, *sequence);
      if (elements)
        parts.push_back(elements_[{place.address, place.type}] = std::move(*elements));
    } else if (const uint64_t count = elementCount(place)) {
      const uint64_t followed = isAggregate(elementOf(place, 0)) ? std::min<uint64_t>(count, top) : 0;
      for (uint64_t index = 0; index < followed && visited < kMaxPartsVisited; ++index)
        add(elementOf(place, index));
    } else if (place.type && place.type->kind == names::TypeKind::Struct) {
      for (const names::Field &field : place.type->fields)
        add(fieldOf(place, field));
    }
  }
}

std::optional<LocationValue::Held> LocationValue::follow(const Held &holder, const names::Sequence &sequence) {
  const uint64_t pointerAddress = holder.place.address + sequence.first.offset;
  const std::optional<uint64_t> first = wordAt(holder, pointerAddress);
  const std::optional<uint64_t> end = wordAt(holder, holder.place.address + sequence.end.offset);
  const names::Type *element = sequence.element;
  if (!first || !end || !element || element->size == 0)
    return std::nullopt;
  const bool endIsPointer = sequence.end.type->kind == names::TypeKind::Pointer;
  const uint64_t count = endIsPointer ? (*end - *first) / element->size : *end;
  if (count > ~*first / element->size || (endIsPointer && *first + count * element->size != *end))
    return std::nullopt;

  const names::Type &array = names::arrayOf(names_, *element, count);
  Place place{holder.place.process, *first, array.size, holder.place.name, &array, 0, 0, holder.place.object};
  // A short string keeps its characters inside itself.
  if (count == 0 || liesIn(spanOf(place), holder.place.address, holder.place.size))
    return Held{place, holder.found, holder.foundFrom};
  if (++searches_ > kMaxSearches)
    return std::nullopt;
  place.object = names_.describe(place.process, place.address, 1, position_).object;
  const Location location{place, false, at_};
  if (place.object && !liesIn(spanOf(place), place.object->address, place.object->size))
    return std::nullopt;
  const Lifetime lifetime = lifetimeOf(memory_, location);
  if (place.object && wasWrittenBefore(holder, pointerAddress, lifetime.born))
    return std::nullopt;
  Held held = hold(location, lifetime);
  return place.object || held.found->anySeen() ? std::optional(std::move(held)) : std::nullopt;
}

} // namespace memreel::query
