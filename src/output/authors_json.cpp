#include "output/authors.h"
#include "output/json.h"
#include "output/places.h"

#include <fmt/core.h>

namespace memreel::output {
namespace {

using query::Span;
using query::Witness;

Json partJson(const names::Place &place, const Span &part) {
  const names::Place around = query::enclosingPart(place, part);
  return {{"name", around.name.empty() ? Json() : Json(around.name)},
          {"addr", fmt::format("{:#x}", part.address)},
          {"size", part.size}};
}

Json witnessJson(const names::Place &place, const Witness &witness, const Span &part) {
  const query::Touch &touch = *witness.touch;
  Json json = accessJson(touch.access());
  const Span shared = part.within(touch.address, touch.bytes.size());
  const SeenBytes value{touch.address, touch.value()};
  addValue(json["part"] = partJson(place, shared), shared, value, partValue(place, shared, value));
  addStack(json, witness.stack);
  return json;
}

Json listJson(const names::Place &place, const std::vector<Witness> &witnesses, const Span &part) {
  Json list = Json::array();
  for (const Witness &witness : witnesses)
    list.push_back(witnessJson(place, witness, part));
  return list;
}

Json writeJson(const names::Place &place, const query::Authorship &part) {
  Json json = witnessJson(place, part.write, part.span);
  const SeenBytes before{part.span.address, part.before, &part.sawBefore};
  addValue(json["before"], part.span, before, partValue(place, part.span, before));
  json["candidates"] = listJson(place, part.rivals, part.span);
  if (!part.rivals.empty())
    json["candidates"].insert(json["candidates"].begin(), witnessJson(place, part.write, part.span));
  if (!part.target.name.empty())
    json["starts_at"] = part.target.name;
  if (part.precedesObject)
    json["before_allocation"] = true;
  if (part.followsRelease)
    json["after_release"] = true;
  if (part.loser.touch) {
    json["raced_with"] = witnessJson(place, part.loser, part.span);
    json["decided_by"] = part.decidedBy.touch->position().toString();
  }
  return json;
}

} // namespace

std::string authorsJson(const names::Names &names, const query::Location &location, const query::Authors &authors) {
  const names::Place &place = location.place;
  Json json = authors.writes.empty() ? Json{{"pos", nullptr}} : writeJson(place, authors.writes.front());
  json["location"] = placeJson(names.trace(), place);
  const SeenBytes memory{authors.span.address, authors.contents.bytes, &authors.contents.seen};
  const auto isOpen = [](const query::Authorship &part) { return !part.rivals.empty(); };
  if (authors.span.size == place.size && !authors.contents.pieces.empty() &&
      std::ranges::none_of(authors.writes, isOpen))
    addValue(json["location"], authors.span, memory, valueText(place, memory));
  for (const char *key : {"writes", "untraced_changes", "unwritten"})
    json[key] = Json::array();
  for (const query::Authorship &part : authors.writes)
    json["writes"].push_back(writeJson(place, part));
  for (const query::UntracedChange &change : authors.changes) {
    Json &entry = json["untraced_changes"].emplace_back(partJson(place, change.span));
    entry["after"] = witnessJson(place, change.after, change.span);
    entry["seen_by"] = witnessJson(place, change.seenBy, change.span);
    entry["candidates"] = listJson(place, change.rivals, change.span);
  }
  for (const Span &part : authors.unwritten)
    json["unwritten"].push_back(partJson(place, part));
  json["left_out"] = authors.moreWrites + authors.moreChanges;
  if (authors.writesToOtherBits != 0)
    json["writes_to_other_bits"] = authors.writesToOtherBits;
  json["gaps"] = authors.contents.doubts;
  return toText(json);
}

} // namespace memreel::output
