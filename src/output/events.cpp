#include "output/events.h"

#include "names/values.h"
#include "output/json.h"
#include "output/other_process.h"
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

/// An access, and the part of it that the list is about.
struct ListedAccess {
  const Access &access;
  const scan::Reader &reader;
  Span part;
  std::span<const uint8_t> bytes;
  std::string name; // for JSON; may be empty
  std::string label;
  std::string value;
  uint64_t shift = 0; // see HistoryEntry
};

Json listedJson(const ListedAccess &listed, EventStyle style) {
  Json json = accessJson(listed.access);
  Json part = {{"name", listed.name.empty() ? Json() : Json(listed.name)},
               {"addr", fmt::format("{:#x}", listed.part.address)},
               {"size", listed.part.size}};
  addValue(part, listed.part, {listed.part.address, listed.bytes}, listed.value);
  json["part"] = std::move(part);
  if (style.withStacks)
    addStack(json, listed.reader.callStack());
  return json;
}

/// Null unless the access lies in a system header.
const SourceLocation *ownCallerOf(const ListedAccess &listed) {
  const SourceLocation *location = listed.access.site->location;
  const SourceLocation *own = query::ownLine(location);
  return own == location ? nullptr : own ? own : query::ownLine(&listed.reader.callPath());
}

std::string listedText(const ListedAccess &listed, std::string_view remark, EventStyle style) {
  const Access &access = listed.access;
  std::string text = fmt::format("{} thread {} {} {} = {} in {}", access.position.toString(), access.thread,
                                 access.isWrite() ? "write" : "read ", listed.label, listed.value, siteText(access));
  const Span whole{access.process, access.address + listed.shift, access.value.size()};
  if (listed.part.address < whole.address || listed.part.last() > whole.last())
    text += " (the last of several)";
  else if (whole.size > listed.part.size)
    text += fmt::format(" (part of {} bytes)", whole.size);
  text += remark;
  if (const SourceLocation *caller = style.withStacks ? nullptr : ownCallerOf(listed))
    text += ", from " + describe(*caller);
  const CallStack stack = style.withStacks ? listed.reader.callStack() : CallStack();
  for (size_t i = 1; i < stack.frames.size(); ++i)
    text += "\n    from " + describe(*stack.frames[i]);
  return stack.cut ? text + "\n    from calls that are not known here" : text;
}

} // namespace

std::string historyEvent(const names::Place &place, const query::HistoryEntry &entry, EventStyle style) {
  const Access &access = entry.access;
  const SeenBytes value{access.address + entry.shift, access.value};
  const ListedAccess listed{access,
                            entry.reader,
                            entry.part,
                            value.of(entry.part),
                            style.json ? query::enclosingPart(place, entry.part).name : "",
                            style.json ? "" : partName(place, entry.part),
                            partValue(place, entry.part, value),
                            entry.shift};
  if (!style.json)
    return listedText(listed, entry.contradictsLast ? " (changed unseen)" : "", style);
  Json json = listedJson(listed, style);
  if (entry.contradictsLast)
    json["changed_unseen"] = true;
  return oneLine(json);
}

std::string heapEvent(const Trace &trace, const scan::HeapChange &moment, EventStyle style) {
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
  const ListedAccess listed{match.access,     match.reader, query::spanOf(place), match.bytes, place.name,
                            placeName(place), value};
  return style.json ? oneLine(listedJson(listed, style)) : listedText(listed, "", style);
}

std::string historyOpening(const Trace &trace, const query::Question &question, EventStyle style) {
  if (!style.json)
    return {};
  return fmt::format("{{\"location\":{},\n\"other_process\":{},\n\"events\":[",
                     oneLine(placeJson(trace, question.location.place)), oneLine(otherProcessJson(question)));
}

} // namespace memreel::output
