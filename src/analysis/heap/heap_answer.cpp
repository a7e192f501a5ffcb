#include "analysis/heap/heap_answer.h"

#include "output/json.h"

#include <fmt/core.h>

namespace memreel::analysis {
namespace {

uint64_t meanLife(const HeapCounts &counts) {
  return counts.lifetimes / std::max<uint64_t>(counts.allocated.blocks, 1);
}

std::string summaryText(const HeapResult &result) {
  const HeapCounts &total = result.total;
  Table table({"<Allocated", amountText(total.allocated)});
  table.add({"Peak", amountText(total.peak) + (result.peakPosition ? ", at " + result.peakPosition->toString() : "")});
  uint64_t keptByLibraries = 0;
  for (const HeapRow &row : result.rows)
    keptByLibraries += row.library ? row.counts.neverFreed.bytes : 0;
  table.add(
      {"Never freed",
       amountText(total.neverFreed) +
           (keptByLibraries != 0 ? fmt::format(", of which libraries allocated {}", byteSize(keptByLibraries)) : "")});
  table.add({"Never used", amountText(total.neverUsed)});
  table.add({"Only written", amountText(total.neverRead)});
  table.add(
      {"Accessed", fmt::format("{} read and {} written", byteSize(total.readBytes), byteSize(total.writtenBytes))});
  return table.text() +
         (result.processes > 1 ? fmt::format("This adds up {} processes; --pid picks one.\n", result.processes) : "");
}

std::string rowsText(const HeapResult &result, size_t top) {
  Table table({"Blocks", "Bytes", "Peak", "Life", "Read", "Written", "Unused", "Unfreed",
               groupHeading(result.by == GroupBy::Field ? GroupBy::Object : result.by)});
  for (const HeapRow &row : firstRows(result.rows, top)) {
    const HeapCounts &counts = row.counts;
    table.add({grouped(counts.allocated.blocks), byteSize(counts.allocated.bytes), byteSize(counts.peak.bytes),
               grouped(meanLife(counts)), byteSize(counts.readBytes), byteSize(counts.writtenBytes),
               row.library ? "-" : grouped(counts.neverUsed.blocks), grouped(counts.neverFreed.blocks),
               heapRowLabel(row)});
  }
  return table.text() + moreRows(result.rows.size(), top) +
         fmt::format("Life is a block's mean lifetime, of {} in all. Unused and Unfreed count blocks.\n",
                     counted(result.duration, "access", "accesses"));
}

std::string fieldsText(const HeapResult &result, size_t top) {
  if (result.fields.empty())
    return {};
  Table table({"Read", "Written", "Field"});
  for (const auto &[group, counts] : firstRows(result.fields, top))
    table.add({byteSize(counts.readBytes), byteSize(counts.writtenBytes), groupLabel(group)});
  return '\n' + table.text() + moreRows(result.fields.size(), top);
}

void addCounts(Json &json, const HeapCounts &counts) {
  auto amount = [](const HeapAmount &some) { return Json{{"blocks", some.blocks}, {"bytes", some.bytes}}; };
  json["allocated"] = amount(counts.allocated);
  json["peak"] = amount(counts.peak);
  json["at_peak"] = amount(counts.atPeak);
  json["never_freed"] = amount(counts.neverFreed);
  json["never_used"] = amount(counts.neverUsed);
  json["never_read"] = amount(counts.neverRead);
  json["total_lifetime"] = counts.lifetimes;
  json["mean_lifetime"] = meanLife(counts);
  json["short_lived"] = counts.shortLived;
  json["read_bytes"] = counts.readBytes;
  json["written_bytes"] = counts.writtenBytes;
}

} // namespace

std::string heapRowLabel(const HeapRow &row) {
  return (row.pool                         ? "(pool) "
          : row.library && row.hasCaller() ? "(library) "
                                           : "") +
         (row.hasCaller() ? groupLabel(row.group) : "(outside traced code)");
}

std::string amountText(const HeapAmount &amount) {
  return fmt::format("{} in {}", byteSize(amount.bytes), counted(amount.blocks, "block"));
}

std::string heapText(const HeapResult &result, size_t top) {
  if (result.rows.empty())
    return {};
  return summaryText(result) + '\n' + rowsText(result, top) + fieldsText(result, top) +
         findingsText(heapAdvice(result)) + caveatsText(result.caveats);
}

Json heapJson(const HeapResult &result, size_t top) {
  Json json = {{"by", nameOf(result.by)},
               {"processes", result.processes},
               {"duration", result.duration},
               {"peak_time", result.peakTime},
               {"peak_pos", result.peakPosition ? Json(result.peakPosition->toString()) : Json()},
               {"total", Json::object()},
               {"row_count", result.rows.size()},
               {"rows", Json::array()},
               {"timeline", {{"window", result.window}, {"points", Json::array()}}},
               {"advice", findingsJson(heapAdvice(result))},
               {"caveats", result.caveats}};
  addCounts(json["total"], result.total);
  for (const HeapRow &row : firstRows(result.rows, top)) {
    const bool isCode = result.by != GroupBy::Object && result.by != GroupBy::Field;
    Json &entry = json["rows"].emplace_back(isCode && !row.hasCaller() ? locationJson({}) : groupJson(row.group));
    entry["pool"] = row.pool;
    entry["library"] = row.library;
    addCounts(entry, row.counts);
  }
  for (const auto &[peak, end, allocations] : result.timeline)
    json["timeline"]["points"].push_back({{"peak_bytes", peak}, {"end_bytes", end}, {"allocations", allocations}});
  if (result.by == GroupBy::Field)
    json["fields"] = Json::array();
  for (const auto &[group, counts] : firstRows(result.fields, top))
    json["fields"]
        .emplace_back(groupJson(group))
        .update({{"read_bytes", counts.readBytes}, {"written_bytes", counts.writtenBytes}});
  return json;
}

} // namespace memreel::analysis
