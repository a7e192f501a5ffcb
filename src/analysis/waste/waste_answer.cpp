#include "analysis/waste/waste_answer.h"

#include "output/json.h"

#include <fmt/core.h>

namespace memreel::analysis {
namespace {

struct Wording {
  const char *key;
  const char *title;
  const char *access;
  const char *verb;
  const char *deed;
  const char *advice;
};

constexpr std::array<Wording, kWasteKinds> kWordings = {{
    {"dead_stores", "Stores never read", "store", "stored", "are never read",
     "Drop the store, or make it only where it is needed, unless an untraced library reads it through another "
     "pointer."},
    {"silent_stores", "Stores of the value already there", "store", "stored", "hold that value already",
     "Skip the work that makes the value when its inputs have not changed, or reset only what was changed."},
    {"repeated_loads", "Loads repeated with no change between", "load", "loaded", "are unchanged since their last load",
     "Keep the value or the result in a local variable. If the compiler reloads it for fear of a store through "
     "another pointer, `restrict` helps."},
}};

std::string codeLabel(const SourceLocation &line, GroupBy by, bool isInSentence) {
  return by == GroupBy::Function ? functionLabel(line) : isInSentence ? placeText(line) : lineLabel(line);
}

std::string causeText(const WasteRow &row, bool isInSentence) {
  if (!row.other)
    return row.cause == WasteCause::Ended ? "not read by the end" : "freed or out of scope";
  constexpr std::array<const char *, 5> kVerbs = {"overwritten", "freed", "", "stored before", "loaded before"};
  return fmt::format("{} {} {}", kVerbs[static_cast<size_t>(row.cause)],
                     row.group.by == GroupBy::Function ? "in" : "at",
                     codeLabel(*row.other, row.group.by, isInSentence));
}

std::string rowLabel(const WasteRow &row) {
  const bool isData = row.group.by == GroupBy::Object || row.group.by == GroupBy::Field;
  return groupLabel(row.group) + (isData ? " at " + lineLabel(*row.line) : "") + "\n  " + causeText(row, false);
}

std::string tableText(const WasteTable &waste, const Wording &wording, GroupBy by, size_t top) {
  if (waste.rows.empty())
    return fmt::format("{}: none\n", wording.title);
  Table table({"Share", "Times", "Bytes", "Of its own", groupHeading(by)});
  for (const WasteRow &row : firstRows(waste.rows, top))
    table.add({percent(row.counts.bytes, waste.wasted.bytes), grouped(row.counts.accesses), byteSize(row.counts.bytes),
               percent(row.counts.bytes, row.groupBytes), rowLabel(row)});
  return fmt::format("{}: {} of {}, and {} of the {} {}\n{}{}{}", wording.title, grouped(waste.wasted.accesses),
                     counted(waste.all.accesses, wording.access), percent(waste.wasted.bytes, waste.all.bytes),
                     byteSize(waste.all.bytes), wording.verb, table.text(), moreRows(waste.rows.size(), top),
                     paragraph(wording.advice));
}

Json codeJson(const SourceLocation *line, GroupBy by) {
  return line ? groupJson(groupOf({.line = line}, by == GroupBy::Function ? by : GroupBy::Line)) : Json();
}

Json rowJson(WasteKind kind, const WasteRow &row) {
  constexpr std::array<const char *, 5> kCauses = {"overwritten", "released", "ended", "stored", "loaded"};
  Json json = groupJson(row.group);
  json["accesses"] = row.counts.accesses;
  json["bytes"] = row.counts.bytes;
  json["all_bytes"] = row.groupBytes;
  json["at"] = codeJson(row.line, row.group.by);
  json["cause"] = kCauses[static_cast<size_t>(row.cause)];
  json["other"] = codeJson(row.other, row.group.by);
  json["text"] = wasteRowText(kind, row);
  return json;
}

} // namespace

std::string wasteRowText(WasteKind kind, const WasteRow &row) {
  const Wording &wording = kWordings[static_cast<size_t>(kind)];
  return fmt::format("Of the bytes {} here, {} ({}) {}: {}. {}", wording.verb,
                     percent(row.counts.bytes, row.groupBytes), byteSize(row.counts.bytes), wording.deed,
                     causeText(row, true), wording.advice);
}

std::string wasteText(const WasteResult &result, size_t top) {
  if (std::ranges::all_of(result.tables, [](const WasteTable &table) { return table.all.accesses == 0; }))
    return {};
  std::string text;
  for (size_t kind = 0; kind < kWasteKinds; ++kind)
    text += (kind == 0 ? "" : "\n") + tableText(result.tables[kind], kWordings[kind], result.by, top);
  auto hidesHeader = [&](const WasteTable &table) {
    return std::ranges::any_of(firstRows(table.rows, top), &WasteRow::inHeader);
  };
  if (std::ranges::any_of(result.tables, hidesHeader))
    text += "\nSome of these lines stand for code that they call in system headers; --innermost shows that code.\n";
  return text + unfollowedText(result.unfollowed) + caveatsText(result.caveats);
}

Json wasteJson(const WasteResult &result, size_t top) {
  Json json = {{"by", nameOf(result.by)}};
  for (size_t kind = 0; kind < kWasteKinds; ++kind) {
    const WasteTable &table = result.tables[kind];
    Json rows = Json::array();
    for (const WasteRow &row : firstRows(table.rows, top))
      rows.push_back(rowJson(static_cast<WasteKind>(kind), row));
    json[kWordings[kind].key] = {{"total",
                                  {{"accesses", table.wasted.accesses},
                                   {"bytes", table.wasted.bytes},
                                   {"all_accesses", table.all.accesses},
                                   {"all_bytes", table.all.bytes}}},
                                 {"row_count", table.rows.size()},
                                 {"rows", std::move(rows)}};
  }
  json["unfollowed_accesses"] = result.unfollowed;
  json["caveats"] = result.caveats;
  return json;
}

} // namespace memreel::analysis
