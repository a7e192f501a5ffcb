#include "output/json.h"
#include "output/other_process.h"
#include "output/places.h"
#include "output/untraced_calls.h"
#include "output/who.h"

#include <fmt/core.h>

namespace memreel::output {
namespace {

using query::AccessWithStack;
using query::Span;

Json partJson(const names::Place &place, const Span &part) {
  const names::Place around = query::enclosingPart(place, part);
  return {{"name", around.name.empty() ? Json() : Json(around.name)},
          {"addr", fmt::format("{:#x}", part.address)},
          {"size", part.size}};
}

Json accessAtJson(const names::Place &place, const AccessWithStack &shown, const Span &part) {
  const query::SavedAccess &access = *shown.access;
  Json json = accessJson(access.asAccess());
  const Span shared = part.within(access.address, access.bytes.size());
  const SeenBytes value{access.address, access.value()};
  addValue(json["part"] = partJson(place, shared), shared, value, partValue(place, shared, value));
  addStack(json, shown.stack);
  return json;
}

Json listJson(const names::Place &place, const std::vector<AccessWithStack> &accesses, const Span &part) {
  Json list = Json::array();
  for (const AccessWithStack &shown : accesses)
    list.push_back(accessAtJson(place, shown, part));
  return list;
}

Json callsJson(const std::vector<query::UntracedCall> &calls) {
  Json list = Json::array();
  for (const query::UntracedCall &call : calls)
    list.push_back(callJson(call));
  return list;
}

Json writeJson(const names::Place &place, const query::LastWrite &part) {
  Json json = accessAtJson(place, part.write, part.span);
  const SeenBytes before{part.span.address, part.before, &part.sawBefore};
  addValue(json["before"], part.span, before, partValue(place, part.span, before));
  json["candidates"] = listJson(place, part.racingWrites, part.span);
  if (!part.racingWrites.empty())
    json["candidates"].insert(json["candidates"].begin(), accessAtJson(place, part.write, part.span));
  if (!part.target.name.empty())
    json["starts_at"] = part.target.name;
  if (part.precedesObject)
    json["before_allocation"] = true;
  if (part.followsRelease)
    json["after_release"] = true;
  if (part.racedEarlier.access)
    json["raced_with"] = accessAtJson(place, part.racedEarlier, part.span);
  if (part.loser.access) {
    json["raced_with"] = accessAtJson(place, part.loser, part.span);
    json["decided_by"] = part.decidedBy.access->position().toString();
  }
  return json;
}

} // namespace

std::string whoJson(const names::Names &names, const query::Question &question, const query::LastWriters &writers) {
  const names::Place &place = question.location.place;
  Json json = writers.writes.empty() ? Json{{"pos", nullptr}} : writeJson(place, writers.writes.front());
  json["location"] = placeJson(names.trace(), place);
  const SeenBytes memory{writers.span.address, writers.contents.bytes, &writers.contents.seen};
  const auto isOpen = [](const query::LastWrite &part) { return !part.racingWrites.empty(); };
  if (writers.span.size == place.size && !writers.contents.runs.empty() && std::ranges::none_of(writers.writes, isOpen))
    addValue(json["location"], writers.span, memory, valueText(place, memory));
  for (const char *key : {"writes", "untraced_changes", "unwritten"})
    json[key] = Json::array();
  for (const query::LastWrite &part : writers.writes)
    json["writes"].push_back(writeJson(place, part));
  for (const query::UntracedChange &change : writers.changes) {
    Json &entry = json["untraced_changes"].emplace_back(partJson(place, change.span));
    entry["after"] = accessAtJson(place, change.after, change.span);
    entry["seen_by"] = accessAtJson(place, change.seenBy, change.span);
    entry["calls"] = callsJson(change.calls);
    entry["candidates"] = listJson(place, change.racingWrites, change.span);
  }
  for (const Span &part : writers.unwritten)
    json["unwritten"].push_back(partJson(place, part));
  json["left_out"] = writers.moreWrites + writers.moreChanges;
  if (writers.writesToOtherBits != 0)
    json["writes_to_other_bits"] = writers.writesToOtherBits;
  json["other_process"] = otherProcessJson(question);
  json["gaps"] = writers.contents.doubts;
  json["calls"] = callsJson(writers.calls);
  json["doubted"] = Json::array();
  for (const query::UntracedCall &call : writers.calls)
    addDoubt(json, call);
  return toText(json);
}

} // namespace memreel::output
