#include "errors/memory_findings.h"

#include "checker/block_life.h"
#include "names/paths.h"

#include <fmt/format.h>

namespace memreel::errors {
namespace {

using namespace checker;

constexpr std::string_view kAfterLastCheckpoint =
    "Its epoch does not replay to the end, and this comes after another error and after the last checkpoint.";

std::string bytesText(uint64_t count) { return fmt::format("{} {}", count, count == 1 ? "byte" : "bytes"); }

std::string verbOf(const Culprit &culprit, const BadAccess &access) {
  const std::string_view callee = culprit.callee;
  if (access.size == 0)
    return fmt::format("crashes in {}, after passing it the address", callee.empty() ? "untraced code" : callee);
  const std::string text = fmt::format("{} {}", access.isWrite ? "writes" : "reads", bytesText(access.size));
  return callee.empty() ? text : fmt::format("calls {}, which {}", callee, text);
}

/// How an access lies against the `size` bytes at `start`, which it leaves.
std::string overrunText(const BadAccess &access, uint64_t start, uint64_t size, std::string_view name) {
  const auto offset = static_cast<int64_t>(access.address - start);
  const std::string whole = fmt::format("{}, which has {}", name, bytesText(size));
  if (offset < 0)
    return fmt::format("{} {} before {}", access.size == 0 ? "" : ", starting",
                       bytesText(0 - static_cast<uint64_t>(offset)), whole);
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
void MemoryFindings::report(Kind kind, const Culprit &culprit, const void *other, const Describe &describe) {
  collector_.report({kind, culprit.doubt.empty(), culprit.location, culprit.path, other}, [&](Finding &finding) {
    finding.at = {culprit.position, culprit.location};
    finding.doubt = culprit.doubt;
    describe(finding);
  });
}

std::string MemoryFindings::nameOf(const StackVariable *variable) const {
  if (variable && variable->shape)
    return variable->shape->declaration->name;
  return variable ? fmt::format("stack memory of {}", variable->location->function) : "a stack variable";
}

std::string MemoryFindings::nameOf(CheckedProcess &process, const TrackedObject &object) const {
  if (regionOf(object.tag) == Region::Stack)
    return nameOf(process.variableOf(detailOf(object.tag)));
  if (const std::optional<names::Object> named = process.describe(object))
    return names::nameOf(*named);
  return regionOf(object.tag) == Region::Heap ? "a heap block" : fmt::format("the static data at {:#x}", object.start);
}

Related MemoryFindings::birthOf(CheckedProcess &process, const TrackedObject &object) const {
  const std::optional<names::Object> named = process.describe(object);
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

void MemoryFindings::addWhatWasHit(CheckedProcess &process, const Culprit &culprit, uint64_t address,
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

void MemoryFindings::overflow(CheckedProcess &process, const Culprit &culprit, const BadAccess &access,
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

void MemoryFindings::fieldOverflow(CheckedProcess &process, const Culprit &culprit, const BadAccess &access, Tag tag,
                                   uint64_t field, uint64_t bytes) {
  report(Kind::Overflow, culprit, nullptr, [&](Finding &finding) {
    const TrackedObject *object = process.objects.find(tag);
    if (const auto named = object ? process.describe(*object) : std::nullopt; named && named->type)
      finding.place = names::placeIn(*named, field, bytes, process.program().types());
    finding.description =
        verbOf(culprit, access) +
        overrunText(access, field, bytes, finding.place ? finding.place->name : "an array in a struct");
    if (Related birth = object ? birthOf(process, *object) : Related(); birth.moment.position || birth.moment.location)
      finding.related.push_back(std::move(birth));
    addWhatWasHit(process, culprit, access.address - field < bytes ? field + bytes : access.address, finding);
  });
}

std::string MemoryFindings::addLifeOfBlock(CheckedProcess &process, const Culprit &culprit, uint64_t address, Tag tag,
                                           Finding &finding) const {
  const std::optional<EndedBlock> block = findEndedBlock(names_, process.id(), address, tag, culprit.position);
  if (!block)
    return "a heap block";
  const auto &[allocation, release] = *block;
  const Position born = allocation.event.position;
  const names::Place place = names_.describe(process.id(), allocation.event.address, allocation.event.size, born);
  finding.place = names_.describe(process.id(), address, 1, born);
  finding.related.push_back(
      {Role::Allocation, {callOf(born)}, fmt::format("allocated, {}", bytesText(allocation.event.size)), place});
  if (release)
    finding.related.push_back(
        {Role::Release, {callOf(release->event.position)}, release->isResize() ? "moved by realloc" : "freed"});
  return place.object ? names::nameOf(*place.object) : "a heap block";
}

void MemoryFindings::useAfterFree(CheckedProcess &process, const Culprit &culprit, const BadAccess &access, Tag tag) {
  report(Kind::UseAfterFree, culprit, nullptr, [&](Finding &finding) {
    const std::string block = addLifeOfBlock(process, culprit, access.address, tag, finding);
    finding.description = fmt::format("{} of {} after it was freed", verbOf(culprit, access), block);
    if (scan::Block now; process.heap().find(access.address, now) && !isPooled(tag))
      addWhatWasHit(process, culprit, access.address, finding);
  });
}

void MemoryFindings::useAfterReturn(CheckedProcess &process, const Culprit &culprit, const BadAccess &access, Tag tag) {
  const StackVariable *variable = process.variableOf(detailOf(tag));
  report(Kind::UseAfterReturn, culprit, variable, [&](Finding &finding) {
    const TrackedObject *outOfScope = process.objects.find(tag);
    finding.description = fmt::format("{} of {} after {}", verbOf(culprit, access), nameOf(variable),
                                      outOfScope ? "its scope has ended" : "its function has returned");
    if (!variable)
      return;
    finding.related.push_back({Role::Declaration, {.location = variable->location}});
    const std::optional<EndedVariable> ended = process.endOf(tag);
    if (ended && ended->end.unpacked())
      finding.related.push_back({Role::ScopeEnd, {ended->end.unpacked()}});
    if (variable->shape && ended) {
      const names::Object object = names::objectOf(*variable->shape, process.id(), ended->start, variable->size);
      finding.place = names::placeIn(object, object.address, object.size, process.program().types());
    }
  });
}

void MemoryFindings::uninitialized(CheckedProcess &process, const Culprit &culprit, std::string_view use, Tag tag) {
  const auto [origin, copiedAt] = process.copies.find(tag);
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
    if (copiedAt)
      finding.related.push_back({Role::Copy, {.location = copiedAt}, "last copied"});
  });
}

void MemoryFindings::doubleFree(CheckedProcess &process, const Culprit &culprit, uint64_t address, Tag tag) {
  report(Kind::DoubleFree, culprit, nullptr, [&](Finding &finding) {
    finding.description =
        fmt::format("frees {} a second time", addLifeOfBlock(process, culprit, address, tag, finding));
  });
}

void MemoryFindings::invalidFree(CheckedProcess &process, const Culprit &culprit, uint64_t address, Tag tag) {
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

void MemoryFindings::mismatchedFree(const Culprit &culprit, const TrackedObject &object,
                                    format::HeapFamily releasedBy) {
  report(Kind::MismatchedFree, culprit, nullptr, [&](Finding &finding) {
    finding.description = fmt::format("uses {} on a block from {}, which needs {}", releaserText(releasedBy),
                                      allocatorText(object.family), releaserText(object.family));
    finding.related.push_back(
        {Role::Allocation, {object.born.unpacked()}, fmt::format("allocated, {}", bytesText(object.size))});
  });
}

void MemoryFindings::leak(uint32_t process, const Leak &leak, std::string_view doubt) {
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

/// Up to its first error a replay is sound, since it is the program's corruption of its own stack that leads it astray.
void MemoryFindings::noteFailure(const replay::EpochFailure &failure) {
  bool isFirst = true;
  for (Finding &finding : collector_.findings())
    if (const std::optional<Position> at = finding.at.position;
        at && at->stream == failure.epoch.stream && at->tick >= failure.doubtFrom && !std::exchange(isFirst, false))
      finding.doubt = kAfterLastCheckpoint;
}

} // namespace memreel::errors
