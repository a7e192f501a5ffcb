#include "analysis/top/top_answer.h"

#include "output/json.h"

#include <fmt/core.h>

namespace memreel::analysis {
namespace {

constexpr size_t kShownPatterns = 2;
constexpr double kMinorPercent = 10;

void addCounts(Json &json, const TopCounts &counts) {
  json["accesses"] = counts.accesses();
  json["reads"] = counts.reads;
  json["writes"] = counts.writes;
  json["read_bytes"] = counts.readBytes;
  json["written_bytes"] = counts.writtenBytes;
}

void addPatterns(Json &json, const TopCounts &counts) {
  constexpr std::array<const char *, 4> kNames = {"unknown", "constant", "stride", "irregular"};
  json["pattern"] = kNames[static_cast<size_t>(counts.pattern())];
  json["patterns"] = {{"constant", counts.constant}, {"stride", counts.strided}, {"irregular", counts.irregular}};
  json["strides"] = Json::array();
  for (const auto &[bytes, count] : counts.strides.mostCommon())
    json["strides"].push_back({{"bytes", bytes}, {"accesses", count}});
}

} // namespace

std::string patternText(const TopCounts &counts) {
  const uint64_t all = counts.constant + counts.strided + counts.irregular;
  if (all == 0)
    return "-";
  auto shareOf = [&](uint64_t count) { return 100 * static_cast<double>(count) / static_cast<double>(all); };
  std::vector<std::pair<uint64_t, std::string>> parts = {{counts.constant, "constant"},
                                                         {counts.irregular, "irregular"}};
  uint64_t otherStrides = counts.strided;
  for (const auto &[bytes, count] : counts.strides.mostCommon()) {
    if (shareOf(count) < kMinorPercent)
      break;
    parts.emplace_back(count, fmt::format("stride {}", bytes));
    otherStrides -= count;
  }
  parts.emplace_back(otherStrides, "various strides");
  std::ranges::sort(parts, std::greater());
  if (shareOf(parts.front().first) >= 100 - kMinorPercent)
    return parts.front().second;
  std::string text;
  for (size_t i = 0; i < kShownPatterns && (i == 0 || shareOf(parts[i].first) >= kMinorPercent); ++i)
    text += fmt::format("{}{} ({:.0f}%)", i == 0 ? "" : ", ", parts[i].second, shareOf(parts[i].first));
  return text;
}

std::string topText(const TopResult &result, size_t top) {
  const TopCounts &total = result.total;
  if (result.rows.empty())
    return {};
  Table table({"Share", "Reads", "Writes", "Bytes", "<Pattern", groupHeading(result.by)});
  for (const auto &[group, counts] : firstRows(result.rows, top))
    table.add({percent(counts.accesses(), total.accesses()), grouped(counts.reads), grouped(counts.writes),
               byteSize(counts.bytes()), patternText(counts), groupLabel(group)});
  return fmt::format("{}: {} of {}, and {} of {}\n\n{}{}", counted(total.accesses(), "access", "accesses"),
                     counted(total.reads, "read"), byteSize(total.readBytes), counted(total.writes, "write"),
                     byteSize(total.writtenBytes), table.text(), moreRows(result.rows.size(), top));
}

Json topJson(const TopResult &result, size_t top) {
  Json json = {
      {"by", nameOf(result.by)}, {"total", Json::object()}, {"row_count", result.rows.size()}, {"rows", Json::array()}};
  addCounts(json["total"], result.total);
  for (const auto &[group, counts] : firstRows(result.rows, top)) {
    Json row = groupJson(group);
    addCounts(row, counts);
    addPatterns(row, counts);
    json["rows"].push_back(std::move(row));
  }
  return json;
}

} // namespace memreel::analysis
