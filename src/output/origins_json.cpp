#include "output/json.h"
#include "output/origins.h"
#include "output/other_process.h"
#include "output/places.h"
#include "replay/contents.h"

#include <fmt/core.h>

namespace memreel::output {
namespace {

using query::Hop;
using query::Misuse;
using query::Trail;

// In the order of their enumerations.
constexpr std::array kHopKinds{"write",
                               "read",
                               "copy",
                               "argument",
                               "return",
                               "computation",
                               "move",
                               "parts",
                               "race",
                               "leftover",
                               "call",
                               "branch",
                               "constant",
                               "address",
                               "library_write",
                               "untraced_write",
                               "untraced_result",
                               "untraced_argument",
                               "exception",
                               "unexplained",
                               "unwritten",
                               "lost"};
constexpr std::array kFaultKinds{"read",     "write",          "call", "return", "division",
                                 "untraced", "stack_overflow", "trap", "unknown"};
constexpr std::array kCrashCauses{"unknown",      "assertion",   "abort",        "exception",
                                  "invalid_free", "broken_heap", "smashed_stack"};
constexpr std::array kMisuseKinds{"use_after_free", "overflow", "use_after_return", "uninitialised"};
constexpr std::array kDifferenceKinds{"branch", "call", "entry", "end", "thread", "address", "size", "value"};
constexpr std::array kUses{"read", "write", "call"};
static_assert(kHopKinds.size() == static_cast<size_t>(query::HopKind::Lost) + 1);
static_assert(kCrashCauses.size() == static_cast<size_t>(query::CrashCause::SmashedStack) + 1);
static_assert(kMisuseKinds.size() == static_cast<size_t>(query::MisuseKind::Uninitialised) + 1);
static_assert(kFaultKinds.size() == static_cast<size_t>(query::FaultKind::Unknown) + 1);
static_assert(kDifferenceKinds.size() == static_cast<size_t>(query::DifferenceKind::Value) + 1);

Json hex(uint64_t number) { return fmt::format("{:#x}", number); }

void addLocation(Json &json, const SourceLocation *location) {
  json["function"] = location ? Json(location->function) : Json();
  json["file"] = location ? Json(location->file) : Json();
  json["line"] = location ? Json(location->line) : Json();
  json["column"] = location ? Json(location->column) : Json();
}

void addMoment(Json &json, const Trace &trace, std::optional<Position> position, const SourceLocation *location) {
  const Stream *stream = position ? &trace.contents().stream(position->stream) : nullptr;
  json["pos"] = position ? Json(position->toString()) : Json();
  json["pid"] = stream ? Json(stream->pid) : Json();
  json["thread"] = stream ? Json(stream->thread) : Json();
  addLocation(json, location);
}

Json eventJson(const Trace &trace, std::optional<Position> position, const SourceLocation *location,
               const CallStack &stack) {
  Json json;
  addMoment(json, trace, position, location);
  addStack(json, stack);
  return json;
}

void addValueOf(Json &json, const Hop &hop) {
  json["value"] = hop.value.empty() ? Json() : Json(hexNumber(hop.value));
  json["text"] = hopValue(hop);
}

Json hopJson(const Trace &trace, const Hop &hop) {
  Json json;
  json["kind"] = kHopKinds[static_cast<size_t>(hop.kind)];
  addMoment(json, trace, hop.position, hop.location);
  if (hop.ownCaller)
    addLocation(json["caller"], hop.ownCaller);
  addValueOf(json, hop);
  for (const auto &[key, place] :
       {std::pair("place", &hop.place), std::pair("source", &hop.source), std::pair("pointee", &hop.pointee)})
    if (*place)
      json[key] = placeJson(trace, **place);
  if (!hop.callee.empty())
    json["callee"] = hop.callee;
  if (!hop.operations.empty())
    json["operations"] = hop.operations;
  if (hop.since)
    json["between"] = {hop.since->toString(), hop.until ? Json(hop.until->toString()) : Json()};
  if (!hop.doubts.empty())
    json["doubts"] = hop.doubts;
  if (hop.uncertain)
    json["uncertain"] = true;
  return json;
}

void addTrail(Json &json, const Trace &trace, const Trail &trail) {
  Json hops = Json::array();
  for (const query::TrailEntry &entry : trail.entries) {
    Json hop = hopJson(trace, entry.hop);
    if (entry.repeatsBefore != 0)
      hop["skipped_before"] = entry.repeatsBefore;
    for (size_t i = 0; i < entry.inputs.size(); ++i) {
      Json input = hopJson(trace, entry.inputs[i]);
      input["follow"] = choicesBefore(trail, hops.size()) + std::to_string(i + 1);
      if (&entry == &trail.entries.back() && i < trail.inputTrails.size())
        addTrail(input, trace, trail.inputTrails[i]);
      hop["inputs"].push_back(std::move(input));
    }
    if (entry.inputCount != 0)
      hop["input_count"] = entry.inputCount;
    if (entry.followed)
      hop["followed"] = *entry.followed + 1;
    hops.push_back(std::move(hop));
  }
  json["origin"] = trail.stoppedEarly ? Json() : hops.back();
  json["hops"] = std::move(hops);
  json["skipped_after"] = trail.repeatsAfter;
  json["checked_all"] = trail.unchecked.empty();
}

Json misusesJson(const Trace &trace, std::span<const Misuse> misuses) {
  Json list = Json::array();
  for (const Misuse &misuse : misuses) {
    Json &json = list.emplace_back();
    json["kind"] = kMisuseKinds[static_cast<size_t>(misuse.kind)];
    Json access{{"kind", kUses[misuse.use]}, {"addr", hex(misuse.address)}, {"size", misuse.size}};
    access.update(eventJson(trace, misuse.position, misuse.location, misuse.stack));
    json["access"] = std::move(access);
    json["object"] = placeJson(trace, misuse.own);
    json["victim"] = placeJson(trace, misuse.victim);
    if (!misuse.doubt.empty())
      json["doubt"] = misuse.doubt;
    if (misuse.furthest)
      json["furthest_addr"] = hex(*misuse.furthest);
    if (const std::optional<names::Object> &object = misuse.own.object) {
      json["allocated"] = eventJson(trace, object->born, object->declaration->location, misuse.allocationStack);
      if (object->released)
        json["freed"] = eventJson(trace, object->released, object->releasedBy, misuse.releaseStack);
    }
  }
  return list;
}

Json actionJson(const Trace &trace, const query::RunAction &action) {
  if (!action.position)
    return {};
  Json json{{"pos", action.position->toString()}, {"pid", action.pid}, {"thread", action.thread}};
  if (action.place)
    json["place"] = placeJson(trace, *action.place);
  else if (action.next)
    addLocation(json["next"], action.next);
  else
    json["next"] = nullptr;
  if (!action.value.empty()) {
    json["value"] = hexNumber(action.value);
    json["text"] = actionValue(action);
  }
  return json;
}

Json differencesJson(const ComparedRuns &runs, const std::vector<query::Difference> &differences) {
  Json list = Json::array();
  for (const query::Difference &difference : differences) {
    Json &entry = list.emplace_back();
    entry["kind"] = kDifferenceKinds[static_cast<size_t>(difference.kind)];
    addLocation(entry, difference.location);
    if (difference.kind >= query::DifferenceKind::Address)
      entry["access"] = difference.isWrite ? "write" : "read";
    if (runs.options.onlyAddresses)
      entry["count"] = difference.count;
    else
      addStack(entry, difference.stack);
    for (size_t run = 0; run < 2; ++run)
      entry["runs"].push_back(actionJson(runs.names[run]->trace(), difference.runs[run]));
  }
  return list;
}

} // namespace

std::string originJson(const Trace &trace, const query::Question &question, const Trail &trail) {
  Json json;
  json["location"] = placeJson(trace, question.location.place);
  addValueOf(json, trail.entries.front().hop);
  addTrail(json, trace, trail);
  json["findings"] = misusesJson(trace, trail.misuses);
  json["other_process"] = otherProcessJson(question);
  json["gaps"] = trail.doubts;
  return toText(json);
}

std::string crashJson(const Trace &trace, const query::Crash *crash, std::span<const Stream *const> others) {
  Json json{{"crashed", crash != nullptr}, {"exit_status", orNull(trace.recording().exitStatus)}};
  if (!crash)
    return toText(json);
  const Stream &stream = *crash->stream;
  json["signal"] = stream.signal;
  json["signal_name"] = signalName(stream.signal);
  json["fault_addr"] = stream.faultAddress ? hex(*stream.faultAddress) : Json();
  json["kind"] = kFaultKinds[static_cast<size_t>(crash->kind)];
  json.update(eventJson(trace, crash->position, crash->location, crash->stack));
  json["cause"] = kCrashCauses[static_cast<size_t>(crash->cause)];
  json["callee"] = crash->callee.empty() ? Json() : Json(crash->callee);
  json["thrown"] =
      crash->thrown ? eventJson(trace, crash->thrown->position, crash->thrown->location, crash->thrown->stack) : Json();
  json["place"] = crash->place ? placeJson(trace, *crash->place) : Json();
  json["argument"] = orNull(crash->argument);
  json["origin"] = nullptr;
  json["hops"] = Json::array();
  if (crash->trail)
    addTrail(json, trace, *crash->trail);
  json["checked_all"] = crash->unchecked.empty();
  json["findings"] = misusesJson(trace, crash->misuses);
  json["gaps"] = crash->doubts;
  json["others"] = Json::array();
  for (const Stream *other : others)
    json["others"].push_back(
        {{"stream", other->id}, {"pid", other->pid}, {"thread", other->thread}, {"signal", other->signal}});
  return toText(json);
}

std::string diffJson(const ComparedRuns &runs, const query::Comparison &comparison) {
  Json json{{"same", comparison.isAllClear()}, {"accesses", comparison.accesses}};
  if (runs.options.onlyAddresses)
    json["branches"] = comparison.branches;
  json["uncompared_ticks"] = comparison.apart;
  json["uncompared_addresses"] = comparison.assumed;
  json["uncompared_threads"] = comparison.threadsLeftOut;
  json["skipped"] = Json::object();
  for (size_t i = 0; i < comparison.skipped.size(); ++i)
    json["skipped"][runs.options.skips[i]] = comparison.skipped[i];
  json["differences"] = differencesJson(runs, comparison.differences);
  json["undecided"] = differencesJson(runs, comparison.undecided);
  json["gaps"] = comparison.doubts;
  return toText(json);
}

} // namespace memreel::output
