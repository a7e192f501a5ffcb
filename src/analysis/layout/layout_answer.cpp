#include "analysis/layout/layout_answer.h"

#include "analysis/cache/cache_answer.h"
#include "analysis/layout/struct_map.h"
#include "output/json.h"

#include <fmt/core.h>

namespace memreel::analysis {
namespace {

constexpr std::array<const char *, 3> kHeatNames = {"hot", "cold", "untouched"};
/// In a struct with more fields, untouched neighbours share a row.
constexpr size_t kManyFields = 24;
constexpr size_t kShownUsers = 5;
constexpr size_t kLongTypeName = 28;

std::string indented(std::string_view text) {
  std::string result;
  for (char letter : text)
    result.append(letter != '\n' && (result.empty() || result.back() == '\n') ? 2 : 0, ' ') += letter;
  return result;
}

std::string typeLabel(const names::Type &type) {
  const size_t arguments = type.name.find('<');
  if (type.name.size() <= kLongTypeName || arguments == std::string::npos)
    return printable(type.name);
  return printable(type.name.substr(0, arguments) + "<..." +
                   type.name.substr(std::min(type.name.rfind('>'), type.name.size())));
}

std::string remarkOn(const FieldUse &use) {
  if (use.neverRead && use.writes != 0)
    return "  (never read)";
  return use.reads != 0 && use.reads == use.copies ? "  (only copied)" : "";
}

std::string fieldsText(const StructLayout &layout) {
  Table table({"Offset", "Size", "Reads", "Writes", "L1 misses", "<Heat", "<Type", "Field"});
  const std::vector<FieldUse> &fields = layout.fields;
  for (auto use = fields.begin(); use != fields.end(); ++use) {
    const names::Field &field = *use->field;
    const auto touched =
        std::find_if(use, fields.end(), [](const FieldUse &each) { return each.heat != Heat::Untouched; });
    if (fields.size() > kManyFields && touched - use > 2) {
      const FieldUse &last = touched[-1];
      table.add({grouped(field.offset), grouped(last.field->offset + last.size - field.offset), "0", "0", "0",
                 "untouched", "",
                 fmt::format("{} fields, from {} to {}", touched - use, printable(use->name), printable(last.name))});
      use = touched - 1;
    } else {
      table.add({grouped(field.offset) + (field.bitSize != 0 ? fmt::format(":{}", field.bitOffset) : ""),
                 field.bitSize != 0 ? counted(field.bitSize, "bit") : grouped(use->size), grouped(use->reads),
                 grouped(use->writes), grouped(use->l1Misses), kHeatNames[static_cast<size_t>(use->heat)],
                 isImplicit(field) ? "" : typeLabel(*field.type), shortName(use->name) + remarkOn(*use)});
    }
    if (use->paddingAfter != 0)
      table.add({grouped(use->field->offset + use->size), grouped(use->paddingAfter), "", "", "", "", "", "(padding)"});
  }
  return table.text();
}

std::string usersText(const StructLayout &layout, GroupBy by) {
  Table table({"Accesses", "L1 misses", groupHeading(by)});
  for (const auto &[group, counts] : firstRows(layout.rows, kShownUsers))
    table.add({grouped(counts.accesses), grouped(counts.l1Misses), groupLabel(group)});
  const size_t left = layout.rows.size() - std::min(layout.rows.size(), kShownUsers);
  return table.text() + (left != 0 ? fmt::format("... and {} more; --json has them all\n", grouped(left)) : "");
}

std::string verdictText(const StructLayout &layout) {
  if (!layout.movable)
    return "No other order was tried, since the types of its fields do not explain their offsets.\n";
  if (!layout.suggestion)
    return layout.keepsThreadsApart ? "No better order was found that keeps the fields of different threads apart.\n"
                                    : "No better order was found.\n";
  return paragraph(orderText(layout), "  ") + paragraph(adviceText(layout));
}

std::string structText(const StructLayout &layout, const LayoutResult &result) {
  const names::Type &type = *layout.type;
  const bool isPlaced = type.declared && !type.declared->file.empty();
  const std::string place =
      isPlaced ? fmt::format(" ({}:{})", printable(type.declared->file), type.declared->line) : "";
  const std::string padding = layout.padding == 0 ? "" : fmt::format(" with {} of padding", grouped(layout.padding));
  return fmt::format("{}{}: {}{}, {}, {} of the L1 misses\n", shortName(type.name), place, counted(type.size, "byte"),
                     padding, counted(layout.counts.accesses, "access", "accesses"),
                     percent(layout.counts.l1Misses, result.total.l1Misses)) +
         indented(fieldsText(layout) + '\n' + (layout.rows.empty() ? "" : usersText(layout, result.by) + '\n') +
                  (result.whyNoOrders.empty() ? verdictText(layout) : paragraph(result.whyNoOrders)));
}

void addPlace(Json &json, const FieldUse &use, uint64_t offset, uint32_t bitOffset) {
  json["name"] = use.name;
  json["type"] = use.field->type->name;
  json["offset"] = offset;
  json["size"] = use.field->bitSize != 0 ? (bitOffset + use.field->bitSize + 7) / 8 : use.size;
  json["bit_offset"] = bitOffset;
  json["bit_size"] = use.field->bitSize;
}

Json fieldJson(const FieldUse &use) {
  Json json;
  addPlace(json, use, use.field->offset, use.field->bitOffset);
  json["reads"] = use.reads;
  json["writes"] = use.writes;
  json["copies"] = use.copies;
  json["l1_misses"] = use.l1Misses;
  json["heat"] = kHeatNames[static_cast<size_t>(use.heat)];
  json["never_read"] = use.neverRead;
  json["padding_after"] = use.paddingAfter;
  return json;
}

Json suggestionJson(const StructLayout &layout, const LayoutResult &result) {
  const LayoutSuggestion &suggestion = *layout.suggestion;
  Json json;
  json["size"] = suggestion.size;
  for (const PlacedField &placed : suggestion.order) {
    Json &field = json["order"].emplace_back();
    addPlace(field, layout.fields[placed.field], placed.offset, placed.bitOffset);
    field["index"] = placed.field;
  }
  auto addMisses = [&](Json &into, const Misses &misses) {
    into["l1"] = misses.l1;
    into["l2"] = result.shape.l2 && !suggestion.estimated ? Json(misses.l2) : Json();
    into["ll"] = !suggestion.estimated ? Json(misses.ll) : Json();
  };
  addMisses(json["before"], suggestion.before);
  addMisses(json["after"], suggestion.after);
  json["saved_l1_misses"] = suggestion.before.l1 - suggestion.after.l1;
  json["estimated"] = suggestion.estimated;
  json["text"] = adviceText(layout);
  return json;
}

void addCounts(Json &json, const StructCounts &counts) {
  json["accesses"] = counts.accesses;
  json["l1_misses"] = counts.l1Misses;
}

Json structJson(const StructLayout &layout, const LayoutResult &result) {
  const names::Type &type = *layout.type;
  Json json;
  json["struct"] = type.name;
  json["size"] = type.size;
  json["file"] = type.declared ? type.declared->file : "";
  json["line"] = type.declared ? type.declared->line : 0;
  addCounts(json, layout.counts);
  json["padding"] = layout.padding;
  for (const FieldUse &use : layout.fields)
    json["fields"].push_back(fieldJson(use));
  json["movable"] = layout.movable;
  json["keeps_threads_apart"] = layout.keepsThreadsApart;
  json["suggestion"] = layout.suggestion ? suggestionJson(layout, result) : Json();
  json["rows"] = Json::array();
  for (const auto &[group, counts] : layout.rows)
    addCounts(json["rows"].emplace_back(groupJson(group)), counts);
  return json;
}

} // namespace

std::string orderText(const StructLayout &layout) {
  std::string order;
  for (const PlacedField &placed : layout.suggestion->order)
    if (const FieldUse &use = layout.fields[placed.field]; !isImplicit(*use.field))
      order += (order.empty() ? "" : ", ") + printable(use.name);
  return "Suggested order: " + order;
}

std::string adviceText(const StructLayout &layout) {
  const LayoutSuggestion &suggestion = *layout.suggestion;
  const Misses &before = suggestion.before;
  const Misses &after = suggestion.after;
  const char *about = suggestion.estimated ? "about " : "";
  std::string text = "In simulation, reordering the fields of " + shortName(layout.type->name);
  if (after.l1 < before.l1)
    text += fmt::format(" saves {}{}, {} of all.", about, counted(before.l1 - after.l1, "L1 miss", "L1 misses"),
                        percent(before.l1 - after.l1, before.l1));
  else
    text += " costs no L1 misses.";
  for (const auto &[name, level] : {std::pair("L2", &Misses::l2), std::pair("Last-level", &Misses::ll)})
    if (before.*level != after.*level)
      text += fmt::format(" {} misses go from {} to {}.", name, grouped(before.*level), grouped(after.*level));
  if (suggestion.size < layout.type->size)
    text +=
        fmt::format(" The struct shrinks from {} to {}.", grouped(layout.type->size), counted(suggestion.size, "byte"));
  return text;
}

std::string layoutText(const LayoutResult &result) {
  if (result.structs.empty())
    return {};
  std::string text = fmt::format("{} and {}, with an L1 of {}\n", counted(result.total.accesses, "access", "accesses"),
                                 counted(result.total.l1Misses, "L1 miss", "L1 misses"), shapeText(result.shape.l1));
  for (const StructLayout &layout : result.structs)
    text += '\n' + structText(layout, result);
  const auto hasRemark = [](const StructLayout &layout) {
    return std::ranges::any_of(layout.fields, [](const FieldUse &use) { return !remarkOn(use).empty(); });
  };
  if (std::ranges::any_of(result.structs, hasRemark))
    text += caveatsText({"A field that is never read or only copied in this run may still be read by untraced code, "
                         "from a register, or through memory whose type is not known. Check before you remove it."});
  const std::string more = moreRows(result.structCount, result.structs.size());
  return more.empty() ? text : text + '\n' + more;
}

Json layoutJson(const LayoutResult &result) {
  Json json;
  json["by"] = nameOf(result.by);
  json["shape"] = shapeJson(result.shape);
  addCounts(json["total"], result.total);
  json["sampled_accesses"] = result.sampled;
  json["caveats"] = result.whyNoOrders.empty() ? Json::array() : Json::array({result.whyNoOrders});
  json["struct_count"] = result.structCount;
  json["structs"] = Json::array();
  for (const StructLayout &layout : result.structs)
    json["structs"].push_back(structJson(layout, result));
  return json;
}

} // namespace memreel::analysis
