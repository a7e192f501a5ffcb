#include "analysis/cache/cache_answer.h"

#include "output/json.h"

#include <fmt/core.h>

namespace memreel::analysis {
namespace {

constexpr size_t kShownAdvice = 3;

uint64_t fetchedBytes(const CacheCounts &counts, const CacheResult &result) {
  return counts.l1().fetches() * result.options.shape.l1.line;
}

std::string lineUse(const CacheCounts &counts, const CacheResult &result) {
  return percent(counts.usedBytes, fetchedBytes(counts, result));
}

/// Adds a cell for each cause, or its heading if there are no counts.
void addCauses(std::vector<std::string> &cells, const CacheResult &result, const LevelCounts *level) {
  if (!result.options.causes)
    return;
  auto add = [&](const char *heading, uint64_t LevelCounts::*cause) {
    cells.push_back(level ? grouped(level->*cause) : heading);
  };
  add("Compulsory", &LevelCounts::compulsory);
  add("Capacity", &LevelCounts::capacity);
  add("Conflict", &LevelCounts::conflict);
  if (result.coresUsed > 1)
    add("Coherence", &LevelCounts::coherence);
}

std::string levelsText(const CacheResult &result) {
  const HierarchyShape &shape = result.options.shape;
  const CacheCounts &total = result.total;
  std::vector<std::string> headings = {"<Level", "Lookups", "Misses", "Rate"};
  addCauses(headings, result, nullptr);
  headings.emplace_back("Shape");
  Table table(headings);
  const std::string each = result.coresUsed > 1 ? fmt::format(", on each of {} cores", result.coresUsed) : "";

  uint64_t lookups = total.lookups;
  auto add = [&](const char *name, const LevelCounts &level, const std::string &description) {
    std::vector<std::string> cells = {name, grouped(lookups), grouped(level.misses()),
                                      percent(level.misses(), lookups)};
    addCauses(cells, result, &level);
    cells.push_back(description);
    table.add(cells);
    lookups = level.misses();
  };
  add("L1", total.l1(), shapeText(shape.l1) + each);
  if (shape.l2)
    add("L2", total.l2(), shapeText(*shape.l2) + each);
  add("LL", total.ll(), shapeText(shape.ll));
  std::vector<std::string> tlb = {"TLB", grouped(total.tlbLookups), grouped(total.tlbMisses),
                                  percent(total.tlbMisses, total.tlbLookups)};
  tlb.resize(headings.size());
  tlb.back() = fmt::format("{}, {}, {} pages{}", counted(shape.tlb.lines(), "entry", "entries"),
                           counted(shape.tlb.ways, "way"), byteSize(shape.tlb.line), each);
  table.add(tlb);
  return table.text();
}

std::string rowsText(const CacheResult &result, size_t top) {
  const bool hasL2 = result.options.shape.l2.has_value();
  std::vector<std::string> headings = {"Share", "L1 misses", "Rate", "Used"};
  addCauses(headings, result, nullptr);
  if (hasL2)
    headings.emplace_back("L2 misses");
  headings.insert(headings.end(), {"LL misses", "TLB misses", groupHeading(result.by)});
  Table table(headings);
  for (const auto &[group, counts] : firstRows(result.rows, top)) {
    const uint64_t misses = counts.l1().misses();
    std::vector<std::string> cells = {percent(misses, result.total.l1().misses()), grouped(misses),
                                      percent(misses, counts.lookups), lineUse(counts, result)};
    addCauses(cells, result, &counts.l1());
    if (hasL2)
      cells.push_back(grouped(counts.l2().misses()));
    cells.insert(cells.end(), {grouped(counts.ll().misses()), grouped(counts.tlbMisses), groupLabel(group)});
    table.add(cells);
  }
  return table.text() + moreRows(result.rows.size(), top);
}

std::vector<std::string> caveatsOf(const CacheResult &result) {
  if (result.coresUsed < 2)
    return {};
  if (result.threadsOverlap)
    return {
        "Threads take turns here every few accesses, so on a real machine they may take lines from one another more "
        "or less often. `memreel sharing` says how often they can."};
  return {"Threads take turns here only where they synchronised, so on a real machine they may take many more lines "
          "from one another. `memreel sharing` says how many."};
}

Json levelJson(const LevelCounts &level, bool withCauses) {
  Json json = {{"misses", level.misses()},
               {"read_misses", level.readMisses},
               {"write_misses", level.writeMisses},
               {"prefetchable", level.hidden}};
  if (withCauses)
    json.update({{"compulsory", level.compulsory},
                 {"capacity", level.capacity},
                 {"conflict", level.conflict},
                 {"coherence", level.coherence}});
  return json;
}

void addCounts(Json &json, const CacheCounts &counts, const CacheResult &result) {
  json["accesses"] = counts.accesses();
  json["reads"] = counts.reads;
  json["writes"] = counts.writes;
  json["lookups"] = counts.lookups;
  json["l1"] = levelJson(counts.l1(), result.options.causes);
  json["l2"] = result.options.shape.l2 ? levelJson(counts.l2(), result.options.causes) : Json();
  json["ll"] = levelJson(counts.ll(), result.options.causes);
  json["tlb_lookups"] = counts.tlbLookups;
  json["tlb"]["misses"] = counts.tlbMisses;
  json["write_backs"] = counts.writeBacks;
  json["fetched_bytes"] = fetchedBytes(counts, result);
  json["used_bytes"] = counts.usedBytes;
}

Json adviceJson(const CacheAdvice &advice, const CacheResult &result) {
  const Finding finding = findingOf(advice, result);
  Json json = locationJson(*advice.line);
  json["kind"] = finding.kind;
  json["l1_misses"] = advice.counts.l1().misses();
  json["stride"] = advice.stride != 0 ? Json(advice.stride) : Json();
  json["text"] = finding.text;
  return json;
}

} // namespace

std::string shapeText(const CacheShape &shape) {
  return fmt::format("{}, {}, {} lines", byteSize(shape.size), counted(shape.ways, "way"), byteSize(shape.line));
}

Json shapeJson(const HierarchyShape &shape) {
  auto level = [](const CacheShape &cache) {
    return Json{{"size", cache.size}, {"ways", cache.ways}, {"line_size", cache.line}};
  };
  return {{"l1", level(shape.l1)},
          {"l2", shape.l2 ? level(*shape.l2) : Json()},
          {"ll", level(shape.ll)},
          {"tlb", {{"entries", shape.tlb.lines()}, {"ways", shape.tlb.ways}, {"page_size", shape.tlb.line}}},
          {"cores", shape.cores}};
}

std::string cacheText(const CacheResult &result, size_t top) {
  if (result.rows.empty())
    return {};
  std::string text = levelsText(result) + '\n' + rowsText(result, top);
  text += fmt::format("\nUsed is the share of the bytes fetched into L1 that were touched there: {} in all.\n",
                      lineUse(result.total, result));
  const LevelCounts &l1 = result.total.l1();
  text += result.options.prefetcher
              ? fmt::format("The prefetcher hid {} more.\n", counted(l1.hidden, "L1 miss", "L1 misses"))
              : fmt::format("A prefetcher would hide {} of the L1 misses; --prefetcher leaves those out.\n",
                            percent(l1.hidden, l1.fetches()));
  for (const CacheAdvice &advice : firstRows(result.advice, kShownAdvice))
    text += findingsText({findingOf(advice, result)});
  return text + caveatsText(caveatsOf(result));
}

Json cacheJson(const CacheResult &result, size_t top) {
  Json json = {{"by", nameOf(result.by)}, {"shape", shapeJson(result.options.shape)}, {"cores_used", result.coresUsed},
               {"total", Json::object()}, {"row_count", result.rows.size()},          {"rows", Json::array()},
               {"advice", Json::array()}};
  json["prefetcher"] = result.options.prefetcher;
  json["caveats"] = caveatsOf(result);
  addCounts(json["total"], result.total, result);
  for (const auto &[group, counts] : firstRows(result.rows, top)) {
    Json row = groupJson(group);
    addCounts(row, counts, result);
    json["rows"].push_back(std::move(row));
  }
  for (const CacheAdvice &advice : result.advice)
    json["advice"].push_back(adviceJson(advice, result));
  return json;
}

} // namespace memreel::analysis
