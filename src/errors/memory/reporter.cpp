#include "errors/memory/reporter.h"

#include "names/paths.h"

#include <fmt/format.h>

namespace memreel::errors {
namespace {

std::string bytesText(uint64_t count) { return fmt::format("{} {}", count, count == 1 ? "byte" : "bytes"); }

std::string verbOf(const Culprit &culprit, const BadAccess &access) {
  const std::string_view callee = culprit.callee;
  const std::string text = fmt::format("{} {}", access.isWrite ? "writes" : "reads", bytesText(access.size));
  return callee.empty() ? text : fmt::format("calls {}, which {}", callee, text);
}

/// How an access lies against the `size` bytes at `start`, which it leaves.
std::string overrunText(const BadAccess &access, uint64_t start, uint64_t size, std::string_view name) {
  const auto offset = static_cast<int64_t>(access.address - start);
  const std::string whole = fmt::format("{}, which has {}", name, bytesText(size));
  if (offset < 0)
    return fmt::format(", starting {} before {}", bytesText(0 - static_cast<uint64_t>(offset)), whole);
  if (static_cast<uint64_t>(offset) < size)
    return fmt::format(", the last {} of them past the end of {}", offset + access.size - size, whole);
  return static_cast<uint64_t>(offset) == size
             ? fmt::format(" just past the end of {}", whole)
             : fmt::format(", {} past the end of {}", bytesText(offset - size), whole);
}

std::string_view allocatorText(format::HeapFamily family) {
  return family == format::HeapFamily::New ? "new" : family == format::HeapFamily::NewArray ? "new[]" : "malloc";
}

std::string_view releaserText(format::HeapFamily family) {
  return family == format::HeapFamily::New ? "delete" : family == format::HeapFamily::NewArray ? "delete[]" : "free";
}

} // namespace

template <class Describe>
void Reporter::report(Kind kind, const Culprit &culprit, const void *other, const Describe &describe) {
  collector_.report({kind, culprit.doubt.empty(), culprit.location, culprit.path, other}, [&](Finding &finding) {
    finding.at = {culprit.position, culprit.location};
    finding.doubt = culprit.doubt;
    describe(finding);
  });
}

std::optional<names::Object> Reporter::describe(CheckedProcess &process, const TrackedObject &object) const {
  if (regionOf(object.tag) == Region::Stack) {
    const StackVariable *variable = process.variableOf(detailOf(object.tag));
    return variable && variable->shape
               ? std::optional(names::objectOf(*variable->shape, process.id(), object.start, variable->size))
               : std::nullopt;
  }
  if (regionOf(object.tag) == Region::Static) {
    const names::StaticVariable *variable =
        names::Statics::find(process.program().staticsOf(process.id()).globals, object.start);
    return variable ? std::optional(names::objectOf(*variable, process.id())) : std::nullopt;
  }
  scan::Block block;
  if (!process.heap().find(object.start, block) || process.slotOfBlock(block) != slotOf(object.tag))
    return std::nullopt;
  return names::objectOf(block, names_.parts().sites().shapeOf(block.site), process.id());
}

std::string Reporter::nameOf(const StackVariable *variable) const {
  if (variable && variable->shape)
    return variable->shape->declaration->name;
  return variable ? fmt::format("stack memory of {}", variable->location->function) : "a stack variable";
}

std::string Reporter::nameOf(CheckedProcess &process, const TrackedObject &object) const {
  if (regionOf(object.tag) == Region::Stack)
    return nameOf(process.variableOf(detailOf(object.tag)));
  if (const std::optional<names::Object> named = describe(process, object))
    return names::nameOf(*named);
  return regionOf(object.tag) == Region::Heap ? "a heap block" : fmt::format("the static data at {:#x}", object.start);
}

Related Reporter::birthOf(CheckedProcess &process, const TrackedObject &object) const {
  const std::optional<names::Object> named = describe(process, object);
  Related birth{Role::Declaration};
  if (regionOf(object.tag) == Region::Heap) {
    birth = {Role::Allocation, {object.born.unpacked()}, fmt::format("allocated, {}", bytesText(object.size))};
  } else if (const StackVariable *variable =
                 regionOf(object.tag) == Region::Stack ? process.variableOf(detailOf(object.tag)) : nullptr) {
    birth.moment.location = variable->location;
  } else if (named) {
    birth.moment.location = named->declaration->location;
  }
  if (named)
    birth.place = names::placeIn(*named, named->address, named->size, process.program().types());
  return birth;
}

void Reporter::addWhatWasHit(CheckedProcess &process, const Culprit &culprit, uint64_t address,
                             Finding &finding) const {
  const names::Place place = names_.describe(process.id(), address, 1, culprit.position);
  if (!place.object || place.object->released)
    return;
  const names::Object &hit = *place.object;
  const bool isBlock =
      hit.declaration->kind == names::ObjectKind::Heap || hit.declaration->kind == names::ObjectKind::Mapping;
  Moment birth{.location = hit.declaration->location};
  if (isBlock && hit.born)
    birth = {callOf(*hit.born)};
  finding.related.push_back(
      {Role::Hit, birth, fmt::format("it hits {}, {}", place.name, isBlock ? "allocated" : "declared"), place});
}

void Reporter::overflow(CheckedProcess &process, const Culprit &culprit, const BadAccess &access,
                        const TrackedObject &object) {
  report(Kind::Overflow, culprit, nullptr, [&](Finding &finding) {
    finding.description =
        verbOf(culprit, access) + overrunText(access, object.start, object.size, nameOf(process, object));
    Related birth = birthOf(process, object);
    finding.place = birth.place;
    if (birth.moment.position || birth.moment.location)
      finding.related.push_back(std::move(birth));
    addWhatWasHit(process, culprit, object.holds(access.address, 0) ? object.start + object.size : access.address,
                  finding);
  });
}

void Reporter::fieldOverflow(CheckedProcess &process, const Culprit &culprit, const BadAccess &access, Tag tag,
                             uint64_t field, uint64_t bytes) {
  report(Kind::Overflow, culprit, nullptr, [&](Finding &finding) {
    const TrackedObject *object = process.objects.find(tag);
    if (const auto named = object ? describe(process, *object) : std::nullopt; named && named->type)
      finding.place = names::placeIn(*named, field, bytes, process.program().types());
    finding.description =
        verbOf(culprit, access) +
        overrunText(access, field, bytes, finding.place ? finding.place->name : "an array in a struct");
    if (Related birth = object ? birthOf(process, *object) : Related(); birth.moment.position || birth.moment.location)
      finding.related.push_back(std::move(birth));
    addWhatWasHit(process, culprit, access.address - field < bytes ? field + bytes : access.address, finding);
  });
}

std::string Reporter::addLifeOfBlock(CheckedProcess &process, const Culprit &culprit, uint64_t address, Tag tag,
                                     Finding &finding) const {
  const scan::Instant now = names_.timeline().before(culprit.position);
  const scan::HeapChange *allocation = nullptr;
  const scan::HeapChange *release = nullptr;
  const std::vector<scan::HeapChange> changes = names_.heap().changesOf({process.id(), address, 1}, now.next());
  for (const scan::HeapChange &change : changes) {
    const bool isPooled = change.event.kind == HeapEventKind::PoolAllocate;
    const bool resizesInPlace = release && release->isResize() && change.isResize() && change.allocates() &&
                                change.event.position == release->event.position;
    if (resizesInPlace) {
      release = nullptr;
    } else if (change.allocates() &&
               (tag == 0 || blockDetail(callOf(change.event.position), isPooled) == detailOf(tag))) {
      allocation = &change;
      release = nullptr;
    } else if (allocation && !release && !change.allocates() && change.event.address == allocation->event.address) {
      release = &change;
    }
  }
  if (!allocation)
    return "a heap block";
  const Position born = allocation->event.position;
  const names::Place place = names_.describe(process.id(), allocation->event.address, allocation->event.size, born);
  finding.place = names_.describe(process.id(), address, 1, born);
  finding.related.push_back(
      {Role::Allocation, {callOf(born)}, fmt::format("allocated, {}", bytesText(allocation->event.size)), place});
  if (release)
    finding.related.push_back(
        {Role::Release, {callOf(release->event.position)}, release->isResize() ? "moved by realloc" : "freed"});
  return place.object ? names::nameOf(*place.object) : "a heap block";
}

void Reporter::useAfterFree(CheckedProcess &process, const Culprit &culprit, const BadAccess &access, Tag tag) {
  report(Kind::UseAfterFree, culprit, nullptr, [&](Finding &finding) {
    const std::string block = addLifeOfBlock(process, culprit, access.address, tag, finding);
    finding.description = fmt::format("{} of {} after it was freed", verbOf(culprit, access), block);
    if (scan::Block now; process.heap().find(access.address, now) && !isPooled(tag))
      addWhatWasHit(process, culprit, access.address, finding);
  });
}

void Reporter::useAfterReturn(CheckedProcess &process, const Culprit &culprit, const BadAccess &access, Tag tag) {
  const StackVariable *variable = process.variableOf(detailOf(tag));
  report(Kind::UseAfterReturn, culprit, variable, [&](Finding &finding) {
    const TrackedObject *outOfScope = process.objects.find(tag);
    finding.description = fmt::format("{} of {} after {}", verbOf(culprit, access), nameOf(variable),
                                      outOfScope ? "its scope has ended" : "its function has returned");
    if (!variable)
      return;
    finding.related.push_back({Role::Declaration, {.location = variable->location}});
    const bool endedLast = variable->lastEnded == tag;
    if (const auto end = outOfScope  ? outOfScope->lastLoss.unpacked()
                         : endedLast ? variable->lastEnd.unpacked()
                                     : std::nullopt)
      finding.related.push_back({Role::ScopeEnd, {end}});
    if (variable->shape && (outOfScope || endedLast)) {
      const names::Object object = names::objectOf(
          *variable->shape, process.id(), outOfScope ? outOfScope->start : variable->lastStart, variable->size);
      finding.place = names::placeIn(object, object.address, object.size, process.program().types());
    }
  });
}

void Reporter::uninitialized(CheckedProcess &process, const Culprit &culprit, std::string_view use, Tag origin) {
  const bool isFromHeap = (origin & origin::kAllocation) != 0;
  const StackVariable *variable = isFromHeap ? nullptr : process.variableOf(origin::payloadOf(origin));
  report(Kind::Uninitialized, culprit, variable, [&](Finding &finding) {
    const std::string value =
        fmt::format("an uninitialised value from {}", isFromHeap ? "a heap block" : nameOf(variable));
    finding.description = fmt::format(fmt::runtime(use), value, culprit.callee);
    if (variable)
      finding.related.push_back({Role::Origin, {.location = variable->location}, "declared with no value"});
    else if (const auto call =
                 isFromHeap ? PackedPosition::fromBits(origin::payloadOf(origin)).unpacked() : std::nullopt)
      finding.related.push_back({Role::Origin, {call}, "allocated, and not written since"});
  });
}

void Reporter::doubleFree(CheckedProcess &process, const Culprit &culprit, uint64_t address, Tag tag) {
  report(Kind::DoubleFree, culprit, nullptr, [&](Finding &finding) {
    finding.description =
        fmt::format("frees {} a second time", addLifeOfBlock(process, culprit, address, tag, finding));
  });
}

void Reporter::invalidFree(CheckedProcess &process, const Culprit &culprit, uint64_t address, Tag tag) {
  report(Kind::InvalidFree, culprit, nullptr, [&](Finding &finding) {
    const TrackedObject *object = process.objects.find(tag);
    if (object && regionOf(tag) == Region::Heap)
      finding.description = fmt::format("frees a pointer to offset {} of {}, not to its start",
                                        static_cast<int64_t>(address - object->start), nameOf(process, *object));
    else if (object || regionOf(tag) == Region::Stack)
      finding.description = fmt::format("frees {}, which is not on the heap",
                                        object ? nameOf(process, *object) : nameOf(process.variableOf(detailOf(tag))));
    else
      finding.description = fmt::format("frees {:#x}, which is no heap block", address);
    if (Related birth = object ? birthOf(process, *object) : Related();
        birth.moment.position || birth.moment.location) {
      finding.place = birth.place;
      finding.related.push_back(std::move(birth));
    }
  });
}

void Reporter::mismatchedFree(const Culprit &culprit, const TrackedObject &object, format::HeapFamily releasedBy) {
  report(Kind::MismatchedFree, culprit, nullptr, [&](Finding &finding) {
    finding.description = fmt::format("uses {} on a block from {}, which needs {}", releaserText(releasedBy),
                                      allocatorText(object.family), releaserText(object.family));
    finding.related.push_back(
        {Role::Allocation, {object.born.unpacked()}, fmt::format("allocated, {}", bytesText(object.size))});
  });
}

void Reporter::leak(uint32_t process, const Leak &leak, std::string_view doubt) {
  const names::Shape &shape = names_.parts().sites().shapeOf(leak.block.site);
  Finding &found =
      collector_.report({.kind = Kind::Leak, .isCertain = doubt.empty(), .other = &shape}, [&](Finding &finding) {
        const names::Object object = names::objectOf(leak.block, shape, process);
        finding.at = {leak.born.unpacked()};
        finding.doubt = doubt;
        finding.place = names::placeIn(object, object.address, object.size, names_.parts().program().types());
        finding.description =
            fmt::format("allocates {} that nothing points to when the program ends", bytesText(object.size));
        if (leak.indirectBlocks != 0)
          finding.description += fmt::format(", and through them {} more in {} other {}", bytesText(leak.indirectBytes),
                                             leak.indirectBlocks, leak.indirectBlocks == 1 ? "block" : "blocks");
        if (const std::optional<Position> lost = leak.lost.unpacked())
          finding.related.push_back({Role::Lost, {lost}});
      });
  found.bytes = found.bytes.value_or(0) + leak.block.size + leak.indirectBytes;
}

} // namespace memreel::errors
