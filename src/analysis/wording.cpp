#include "analysis/wording.h"

#include "output/json.h"

#include <fmt/core.h>

namespace memreel::analysis {
namespace {

constexpr size_t kShownFrames = 8;
constexpr std::array<std::string_view, 5> kKindNames = {"global", "thread_local", "stack", "heap", "mapping"};

std::string_view kindName(const names::Declaration &declaration) {
  return kKindNames[static_cast<size_t>(declaration.kind)];
}

void addDeclared(Json &json, const SourceLocation *location) {
  json["file"] = location ? location->file : "";
  json["line"] = location ? location->line : 0;
}

} // namespace

std::string groupHeading(GroupBy by) {
  std::string heading(nameOf(by));
  heading[0] += 'A' - 'a';
  return heading;
}

std::string groupLabel(const Group &group) {
  const int depth = group.templateDepth;
  if (group.member)
    return shortName(group.member->name, depth);
  if (const names::Declaration *object = group.declaration) {
    std::string label = shortName(object->name, depth);
    if (group.namesFunction && object->location)
      label += " in " + shortName(object->location->function, depth);
    return object->holder.empty() ? label : fmt::format("{} ({})", printable(object->holder), label);
  }
  if (!group.location)
    return "(unknown memory)";
  std::string label = group.by == GroupBy::Function ? functionLabel(*group.location) : lineLabel(*group.location);
  if (depth != 0 && !group.location->function.empty())
    label.replace(label.size() - functionLabel(*group.location).size(), label.npos,
                  shortName(group.location->function, depth));
  for (size_t i = 1; i < std::min(group.frames.size(), kShownFrames); ++i)
    label += "\n  from " + lineLabel(*group.frames[i]);
  if (group.frames.size() > kShownFrames)
    label += "\n  and " + counted(group.frames.size() - kShownFrames, "more caller");
  return label;
}

std::string moreRows(size_t rows, size_t top) {
  return rows <= top ? "" : fmt::format("... and {} more; --top N or --top all shows them\n", grouped(rows - top));
}

Json groupJson(const Group &group) {
  if (group.location) {
    Json json = locationJson(*group.location);
    if (group.by == GroupBy::Function)
      json.erase("line");
    if (group.templateDepth != 0)
      json["template_depth"] = group.templateDepth;
    for (const SourceLocation *frame : group.frames)
      json["stack"].push_back(locationJson(*frame));
    return json;
  }
  Json json = Json::object();
  if (group.by == GroupBy::Field)
    json["field"] = group.member ? Json(group.member->name) : Json();
  if (const names::Member *member = group.member) {
    json["struct"] = member->record->name;
    json["offset"] = member->offset;
    json["size"] = member->size;
    addDeclared(json, member->record->declared);
    return json;
  }
  json["object"] = group.declaration ? Json(group.declaration->name) : Json();
  if (group.declaration && !group.declaration->holder.empty())
    json["variable"] = group.declaration->holder;
  json["object_kind"] = group.declaration ? Json(kindName(*group.declaration)) : Json();
  addDeclared(json, group.declaration ? group.declaration->location : nullptr);
  return json;
}

std::string unfollowedText(uint64_t accesses) {
  if (accesses == 0)
    return {};
  return '\n' + paragraph("The counts are too low: " + counted(accesses, "access", "accesses") +
                          " went to memory that there was no room to follow. Give a greater --max-memory.");
}

std::string caveatsText(const std::vector<std::string> &caveats) {
  std::string text;
  for (const std::string &caveat : caveats)
    text += '\n' + paragraph(caveat);
  return text;
}

std::string placeText(const SourceLocation &line) {
  if (line.file.empty())
    return functionLabel(line);
  const std::string file = printable(line.file.substr(line.file.rfind('/') + 1));
  return fmt::format("{}{} in {}", file, line.line == 0 ? "" : fmt::format(":{}", line.line), functionLabel(line));
}

std::string asCode(std::string_view name) { return fmt::format("`{}`", shortName(name)); }

std::string functionAsCode(const SourceLocation &line) {
  return line.function.empty() ? "unknown code" : asCode(line.function);
}

} // namespace memreel::analysis
