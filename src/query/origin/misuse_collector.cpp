#include "query/origin/misuse_collector.h"

#include "names/paths.h"
#include "query/origin/misuse.h"

#include <algorithm>

namespace memreel::query {
namespace {

using checker::Region;

names::Place placeOf(const checker::CheckedProcess &process, const std::optional<names::Object> &object, uint64_t start,
                     uint64_t size) {
  names::Place place = object ? wholeOf(*object) : names::Place();
  place.process = process.id();
  place.address = start;
  place.size = size;
  return place;
}

} // namespace

void MisuseCollector::add(MisuseKind kind, const CheckedProcess &process, const Culprit &culprit,
                          const BadAccess &access, Tag tag, bool mayCorrupt,
                          const std::function<void(Misuse &)> &describe) {
  const auto verdict = [&] {
    Misuse misuse{.kind = kind,
                  .use = access.size == 0 ? Misuse::Pass
                         : access.isWrite ? Misuse::Write
                                          : Misuse::Read,
                  .position = culprit.position,
                  .location = culprit.location,
                  .address = access.address,
                  .size = access.size,
                  .isOnStack = checker::regionOf(tag) == Region::Stack,
                  .doubt = std::string(culprit.doubt)};
    misuse.own.process = process.id();
    describe(misuse);
    return Verdict{std::move(misuse), tag, access.address, access.address, ++reports_};
  };
  if (const auto asked = wanted.find({culprit.position.stream, culprit.position.tick, access.address});
      asked != wanted.end() && !asked->second)
    asked->second = verdict();
  if (!crash || !mayCorrupt || !access.isWrite || access.size == 0)
    return;
  const auto [known, isNew] = badWrites.try_emplace(culprit.location);
  Verdict &run = known->second;
  if (isNew || run.tag != tag)
    run = verdict();
  run.lowest = std::min(run.lowest, access.address);
  run.highest = std::max(run.highest, access.address + (access.size - 1));
}

void MisuseCollector::overflow(CheckedProcess &process, const Culprit &culprit, const BadAccess &access,
                               const checker::TrackedObject &object) {
  add(MisuseKind::Overrun, process, culprit, access, object.tag, checker::regionOf(object.tag) != Region::Static,
      [&](Misuse &misuse) { misuse.own = placeOf(process, process.describe(object), object.start, object.size); });
}

void MisuseCollector::fieldOverflow(CheckedProcess &process, const Culprit &culprit, const BadAccess &access, Tag tag,
                                    uint64_t field, uint64_t bytes) {
  add(MisuseKind::Overrun, process, culprit, access, tag, false, [&](Misuse &misuse) {
    const checker::TrackedObject *object = process.objects.find(tag);
    const std::optional<names::Object> named = object ? process.describe(*object) : std::nullopt;
    misuse.own = named ? names::placeIn(*named, field, bytes, process.program().types())
                       : placeOf(process, std::nullopt, field, bytes);
  });
}

void MisuseCollector::useAfterFree(CheckedProcess &process, const Culprit &culprit, const BadAccess &access, Tag tag) {
  add(MisuseKind::Freed, process, culprit, access, tag, true, [](Misuse &) {});
}

void MisuseCollector::doubleFree(CheckedProcess &process, const Culprit &culprit, uint64_t address, Tag tag) {
  useAfterFree(process, culprit, {address}, tag);
}

void MisuseCollector::useAfterReturn(CheckedProcess &process, const Culprit &culprit, const BadAccess &access,
                                     Tag tag) {
  add(MisuseKind::Returned, process, culprit, access, tag, false, [&](Misuse &misuse) {
    const checker::StackVariable *variable = process.variableOf(checker::detailOf(tag));
    const std::optional<checker::EndedVariable> ended = process.endOf(tag);
    misuse.isOutOfScope = process.objects.find(tag) != nullptr;
    if (!variable || !variable->shape)
      return;
    misuse.own = wholeOf(names::objectOf(*variable->shape, process.id(), ended ? ended->start : 0, variable->size));
    misuse.own.object->released = ended ? ended->end.unpacked() : std::nullopt;
  });
}

void MisuseCollector::uninitialized(CheckedProcess &, const Culprit &culprit, std::string_view, Tag) {
  usesUninitialisedAtCrash |= crash == culprit.position;
}

void MisuseCollector::addGap(std::string sentence) {
  if (std::ranges::find(gaps_, sentence) == gaps_.end())
    gaps_.push_back(std::move(sentence));
}

} // namespace memreel::query
