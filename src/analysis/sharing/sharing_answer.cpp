#include "analysis/sharing/sharing_answer.h"

#include "output/json.h"

#include <fmt/core.h>

namespace memreel::analysis {
namespace {

constexpr size_t kShownTruePairs = 3;

/// In the language of the file that the code was compiled from.
std::string alignmentText(const SourceLocation &code, uint32_t bytes) {
  const SourceLocation *outermost = &code;
  while (outermost->inlinedAt)
    outermost = outermost->inlinedAt;
  if (outermost->file.ends_with(".rs"))
    return fmt::format("#[repr(align({}))]", bytes);
  return fmt::format("{}({})", outermost->file.ends_with(".c") ? "_Alignas" : "alignas", bytes);
}

std::string cureText(const SharingPair &pair, uint32_t line) {
  const std::string subject = shortName(pair.cure.subject);
  const std::string padding = counted(pair.cure.padding, "byte");
  const std::string alignment = alignmentText(*pair.sides[1].line, line);
  switch (pair.cure.kind) {
  case SharingCure::Kind::PadField:
    if (pair.cure.padding == 0)
      return fmt::format("Declare {} with {}: it needs no padding, but its struct is not aligned.", subject, alignment);
    return fmt::format("Declare {} with {}, which puts {} of padding before it.", subject, alignment, padding);
  case SharingCure::Kind::PadStruct:
    if (pair.cure.padding == 0)
      return fmt::format("Align {} to {} bytes, and allocate it so: it needs no padding.", subject, line);
    return fmt::format("Give each {} lines of its own: {} on its first field adds {} of padding at its end.", subject,
                       alignment, padding);
  case SharingCure::Kind::PadElement:
    return fmt::format("Put {} of padding after each element of {}, as a struct with {} does, or work in a "
                       "local variable and store it once.",
                       padding, subject, alignment);
  case SharingCure::Kind::Partition:
    return fmt::format("Give each thread a contiguous part of {} that starts at a multiple of {} bytes.", subject,
                       line);
  case SharingCure::Kind::AlignBlock:
    return fmt::format(
        "They are neighbouring blocks: allocate each with aligned_alloc({0}, SIZE), padded to a multiple "
        "of {0} bytes.",
        line);
  case SharingCure::Kind::AlignApart:
    return fmt::format("Declare both with {}; as they lie now, {} needs {} of padding before it.", alignment, subject,
                       padding);
  case SharingCure::Kind::None:
    break;
  }
  return "They use the same bytes, so padding would not help. If it is slow, let each thread keep its own copy and "
         "combine them seldom, or pass data on in batches.";
}

std::string extentText(const SharingPair &pair) {
  return fmt::format("{} possible, {} seen, on {} between {}", counted(pair.possibleTransfers, "transfer"),
                     grouped(pair.seenTransfers), counted(pair.cacheLines, "cache line"),
                     counted(pair.threads.size(), "thread"));
}

std::string pairBlock(const SharingPair &pair, const SharingResult &result) {
  Table table({" ", "Thread", "Reads", "Writes", "<Field", "Line"});
  for (const SharingSide &side : pair.sides)
    table.add({"", std::to_string(side.thread), grouped(side.reads), grouped(side.writes), shortName(side.name),
               lineLabel(*side.line)});
  return fmt::format("\n{} sharing: {}\n{}   {}", pair.isFalse ? "False" : "True", extentText(pair), table.text(),
                     paragraph(cureText(pair, result.options.lineBytes), "   "));
}

std::string pairsText(const SharingResult &result, size_t top) {
  const size_t falsePairs = std::ranges::count_if(result.pairs, &SharingPair::isFalse);
  std::string text;
  if (falsePairs == 0)
    text += fmt::format("\nNo false sharing of {} or more.\n", counted(result.options.least, "transfer"));
  // True sharing is mostly meant, so by default it gets less room.
  const size_t shown = top == SIZE_MAX ? top : std::min(top, falsePairs + kShownTruePairs);
  for (const SharingPair &pair : firstRows(result.pairs, shown))
    text += pairBlock(pair, result);
  if (result.pairs.size() > shown)
    text += fmt::format("\n... and {}; --top all shows them\n", counted(result.pairs.size() - shown, "more pair"));
  return text;
}

void addCounts(Json &json, const SharingCounts &counts) {
  json["false_transfers"] = counts.falseTransfers;
  json["true_transfers"] = counts.trueTransfers;
  json["seen_transfers"] = counts.seenTransfers;
}

Json sideJson(const SharingSide &side) {
  Json json = locationJson(*side.line);
  json["name"] = side.name;
  json["object"] = side.object ? Json(side.object->name) : Json();
  json["field"] = side.field.member ? Json(side.field.member->name) : Json();
  json["addr"] = fmt::format("{:#x}", side.address);
  json["size"] = side.size;
  json["thread"] = side.thread;
  json["reads"] = side.reads;
  json["writes"] = side.writes;
  return json;
}

Json pairJson(const SharingPair &pair, const SharingResult &result) {
  constexpr std::array<const char *, 7> kCures = {"",          "pad_field",   "pad_struct", "pad_element",
                                                  "partition", "align_block", "align_apart"};
  Json json = {{"kind", pair.isFalse ? "false" : "true"},
               {"possible_transfers", pair.possibleTransfers},
               {"seen_transfers", pair.seenTransfers},
               {"cache_lines", pair.cacheLines},
               {"pid", pair.pid},
               {"threads", pair.threads},
               {"sides", Json::array({sideJson(pair.sides[0]), sideJson(pair.sides[1])})},
               {"cure", nullptr},
               {"text", sharingPairText(pair, result)}};
  if (pair.isFalse)
    json["cure"] = {{"kind", kCures[static_cast<size_t>(pair.cure.kind)]},
                    {"subject", pair.cure.subject},
                    {"padding", pair.cure.padding}};
  return json;
}

} // namespace

std::string sharingPairText(const SharingPair &pair, const SharingResult &result) {
  auto side = [](const SharingSide &use) {
    return fmt::format("{} {} {} at {}", use.thread, use.writes != 0 ? "writes" : "reads", shortName(use.name),
                       placeText(*use.line));
  };
  return fmt::format("Thread {}, and thread {}, in one cache line. If they run at the same time, that can move it "
                     "between cores up to {}. {}",
                     side(pair.sides[0]), side(pair.sides[1]), counted(pair.possibleTransfers, "time"),
                     cureText(pair, result.options.lineBytes));
}

std::string sharingText(const SharingResult &result, size_t top) {
  if (result.threads == 0)
    return {};
  if (result.threads == 1)
    return "No process has more than one thread, so no cache line moves between threads.\n" +
           caveatsText(result.caveats);
  if (result.rows.empty())
    return "No cache line moves between threads.\n" + unfollowedText(result.unfollowed) + caveatsText(result.caveats);
  const SharingCounts &total = result.total;
  Table table({"Share", "False", "True", "Seen", groupHeading(result.by)});
  for (const auto &[group, counts] : firstRows(result.rows, top))
    table.add({percent(counts.falseTransfers + counts.trueTransfers, total.falseTransfers + total.trueTransfers),
               grouped(counts.falseTransfers), grouped(counts.trueTransfers), grouped(counts.seenTransfers),
               groupLabel(group)});
  std::string text = paragraph(fmt::format(
      "Transfers of {}-byte lines that are possible if the threads run at the same time: {} by false sharing and {} by "
      "true sharing. The order of this trace has {}.",
      result.options.lineBytes, grouped(total.falseTransfers), grouped(total.trueTransfers),
      grouped(total.seenTransfers)));
  text += '\n' + table.text() + moreRows(result.rows.size(), top) + pairsText(result, top);
  if (result.crowdedLines != 0)
    text += fmt::format("\nOn {} with very many uses, the rarest were left out.\n",
                        counted(result.crowdedLines, "cache line"));
  return text + unfollowedText(result.unfollowed) + caveatsText(result.caveats);
}

Json sharingJson(const SharingResult &result, size_t top) {
  Json json = {{"by", nameOf(result.by)},
               {"line_size", result.options.lineBytes},
               {"threads", result.threads},
               {"total", Json::object()},
               {"row_count", result.rows.size()},
               {"rows", Json::array()},
               {"pair_count", result.pairs.size()},
               {"pairs", Json::array()},
               {"crowded_lines", result.crowdedLines},
               {"unfollowed_accesses", result.unfollowed},
               {"caveats", result.caveats}};
  addCounts(json["total"], result.total);
  for (const auto &[group, counts] : firstRows(result.rows, top))
    addCounts(json["rows"].emplace_back(groupJson(group)), counts);
  for (const SharingPair &pair : firstRows(result.pairs, top))
    json["pairs"].push_back(pairJson(pair, result));
  return json;
}

} // namespace memreel::analysis
