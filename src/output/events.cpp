#include "output/events.h"

#include "names/values.h"
#include "output/json.h"
#include "output/places.h"
#include "output/text.h"
#include "query/own_line.h"
#include "replay/contents.h"

#include <array>
#include <fmt/core.h>

namespace memreel::output {
namespace {

using query::Span;

constexpr std::array<const char *, 6> kHeapVerbs = {"allocate", "release", "map", "unmap", "allocate", "release"};

std::string oneLine(const Json &json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

/// An access, told as what it did to `part`.
struct Telling {
  const Access &access;
  const Cursor &cursor;
  Span part;
  std::span<const uint8_t> bytes;
  std::string name; // for JSON; may be empty
  std::string label;
  std::string value;
};

Json tellingJson(const Telling &telling, EventStyle style) {
  Json json = accessJson(telling.access);
  Json part = {{"name", telling.name.empty() ? Json() : Json(telling.name)},
               {"addr", fmt::format("{:#x}", telling.part.address)},
               {"size", telling.part.size}};
  addValue(part, telling.part, {telling.part.address, telling.bytes}, telling.value);
  json["part"] = std::move(part);
  if (style.withStacks)
    addStack(json, telling.cursor.callStack());
  return json;
}

/// Null unless the access lies in a system header.
const SourceLocation *ownCallerOf(const Telling &telling) {
  const SourceLocation *location = telling.access.site->location;
  const SourceLocation *own = query::ownLine(location);
  return own == location ? nullptr : own ? own : query::ownLine(&telling.cursor.callPath());
}

std::string tellingText(const Telling &telling, std::string_view remark, EventStyle style) {
  const Access &access = telling.access;
  std::string text = fmt::format("{} thread {} {} {} = {} in {}", access.position.toString(), access.thread,
                                 access.isWrite() ? "write" : "read ", telling.label, telling.value, siteText(access));
  const Span whole{access.process, access.address, access.value.size()};
  if (telling.part.address < whole.address || telling.part.last() > whole.last())
    text += " (the last of several)";
  else if (whole.size > telling.part.size)
    text += fmt::format(" (part of {} bytes)", whole.size);
  text += remark;
  if (const SourceLocation *caller = style.withStacks ? nullptr : ownCallerOf(telling))
    text += ", from " + describe(*caller);
  const CallStack stack = style.withStacks ? telling.cursor.callStack() : CallStack();
  for (size_t i = 1; i < stack.frames.size(); ++i)
    text += "\n    from " + describe(*stack.frames[i]);
  return stack.cut ? text + "\n    from calls that are not known here" : text;
}

} // namespace

std::string historyEvent(const names::Place &place, const query::HistoryEntry &entry, EventStyle style) {
  const Access &access = entry.access;
  const SeenBytes value{access.address, access.value};
  const Telling telling{access,
                        entry.cursor,
                        entry.part,
                        value.of(entry.part),
                        style.json ? query::enclosingPart(place, entry.part).name : "",
                        style.json ? "" : partName(place, entry.part),
                        partValue(place, entry.part, value)};
  if (!style.json)
    return tellingText(telling, entry.contradictsLast ? " (changed unseen)" : "", style);
  Json json = tellingJson(telling, style);
  if (entry.contradictsLast)
    json["changed_unseen"] = true;
  return oneLine(json);
}

std::string heapEvent(const Trace &trace, const query::HeapMoment &moment, EventStyle style) {
  const HeapEvent &event = moment.event;
  const Stream &stream = trace.contents().stream(event.position.stream);
  const char *verb = kHeapVerbs[static_cast<size_t>(event.kind)];
  const bool isOfPool = event.kind >= HeapEventKind::PoolAllocate;
  if (!style.json)
    return fmt::format("{} thread {} {} {} at {:#x} in {}{}", event.position.toString(), stream.thread, verb,
                       counted(event.size, "byte"), event.address,
                       event.caller ? describe(*event.caller) : "untraced code", isOfPool ? " (pool)" : "");
  const SourceLocation caller = event.caller ? *event.caller : SourceLocation();
  Json json = {{"pos", event.position.toString()},
               {"pid", stream.pid},
               {"thread", stream.thread},
               {"kind", verb},
               {"addr", fmt::format("{:#x}", event.address)},
               {"size", event.size},
               {"function", caller.function},
               {"file", caller.file},
               {"line", caller.line},
               {"column", caller.column}};
  if (isOfPool)
    json["pool"] = true;
  return oneLine(json);
}

std::string matchEvent(const query::Match &match, const query::ValuePattern &pattern, EventStyle style) {
  const names::Place &place = match.place;
  std::string value;
  if (pattern.isText())
    value = quotedText(match.bytes);
  else if (place.type || !pattern.isFloat())
    value = valueText(place, match.bytes);
  else
    value = printable(pattern.text());
  const Telling telling{match.access,     match.cursor, query::spanOf(place), match.bytes, place.name,
                        placeName(place), value};
  return style.json ? oneLine(tellingJson(telling, style)) : tellingText(telling, "", style);
}

std::string historyOpening(const Trace &trace, const names::Place &place, EventStyle style) {
  return style.json ? fmt::format("{{\"location\":{},\n\"events\":[", oneLine(placeJson(trace, place))) : "";
}

} // namespace memreel::output
