#include "output/json.h"
#include "output/places.h"

#include <algorithm>
#include <fmt/core.h>

namespace memreel::output {
namespace {

void addLocation(Json &json, const SourceLocation &location) {
  json["function"] = location.function;
  json["file"] = location.file;
  json["line"] = location.line;
  json["column"] = location.column;
}

} // namespace

Json placeJson(const Trace &trace, const names::Place &place) {
  Json json;
  json["name"] = place.name.empty() ? Json() : Json(place.name);
  json["type"] = place.type ? Json(place.type->name) : Json();
  json["addr"] = fmt::format("{:#x}", place.address);
  json["size"] = place.size;
  const auto process = std::ranges::find(trace.processes(), place.process, &Process::id);
  json["pid"] = process == trace.processes().end() ? Json() : Json(process->pid);
  if (place.bitSize != 0) {
    json["bit_offset"] = place.bitOffset;
    json["bit_size"] = place.bitSize;
  }
  if (place.object && place.object->released)
    json["released"] = place.object->released->toString();
  return json;
}

Json accessJson(const Access &access) {
  Json json;
  json["pos"] = access.position.toString();
  json["pid"] = access.pid;
  json["thread"] = access.thread;
  json["kind"] = access.isWrite() ? "write" : "read";
  json["addr"] = fmt::format("{:#x}", access.address);
  json["size"] = access.value.size();
  json["value"] = hexNumber(access.value);
  addLocation(json, *access.site->location);
  for (const auto &[key, holds] : {std::pair("atomic", access.site->atomic), std::pair("library", access.site->library),
                                   std::pair("uncertain", access.uncertain)})
    if (holds)
      json[key] = true;
  return json;
}

void addStack(Json &json, const CallStack &stack) {
  Json frames = Json::array();
  for (const SourceLocation *frame : stack.frames)
    addLocation(frames.emplace_back(), *frame);
  json["stack"] = std::move(frames);
  if (stack.cut)
    json["stack_cut"] = true;
}

void addValue(Json &json, const query::Span &span, const SeenBytes &memory, const std::string &text) {
  std::string bytes;
  for (uint64_t at = span.address; at - span.address < span.size; ++at)
    bytes += memory.sawByte(at) ? fmt::format("{:02x}", memory.bytes[at - memory.address]) : "??";
  json["value"] = span.size != 0 && memory.countSeen(span) == span.size ? Json(hexNumber(memory.of(span))) : Json();
  json["bytes"] = std::move(bytes);
  json["text"] = text;
}

} // namespace memreel::output
