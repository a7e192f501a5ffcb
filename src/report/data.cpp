#include "report/data.h"

#include "output/cache_answer.h"
#include "output/heap_answer.h"
#include "output/layout_answer.h"
#include "output/reuse_answer.h"
#include "output/sharing_answer.h"
#include "output/text.h"
#include "output/top_answer.h"
#include "output/waste_answer.h"
#include "report/heat_json.h"
#include "report/json_size.h"
#include "report/notices.h"
#include "report/sources.h"

#include <fmt/core.h>
#include <set>

namespace memreel::cli {
namespace {

using output::Json;

// In bytes. With 0.3 MB of scripts and the heading, a page stays under 10 MB.
constexpr size_t kHeatMapBudget = 4'000'000;
constexpr size_t kTablesBudget = 2'200'000;
constexpr size_t kStructsBudget = 600'000;
constexpr size_t kSourcesBudget = 2'000'000;
constexpr size_t kMostRows = 2000;
constexpr size_t kMostFrames = 16;
constexpr size_t kLongestText = 1000;

void clipTexts(Json &json) {
  if (json.is_string())
    json = clipped(json.get_ref<const std::string &>(), kLongestText);
  else if (json.is_structured())
    for (Json &part : json)
      clipTexts(part);
}

Json findingsJson(const std::vector<Finding> &findings) {
  Json json = Json::array();
  for (const Finding &finding : findings) {
    Json places = Json::array();
    for (const SourceLocation *place : finding.places)
      places.push_back(output::locationJson(*place));
    json.push_back({{"kind", finding.kind},
                    {"analysis", finding.analysis},
                    {"title", finding.title},
                    {"text", finding.text},
                    {"share", finding.share},
                    {"share_of", finding.shareOf},
                    {"places", std::move(places)}});
  }
  return json;
}

/// As the options that would choose the same accesses.
std::string filtersText(const analysis::ReplayOptions &options) {
  const query::FilterOptions &filters = options.filters;
  std::vector<std::string> words;
  auto add = [&](const char *flag, const std::string &value) { words.insert(words.end(), {flag, value}); };
  for (const uint32_t pid : filters.pids)
    add("--pid", std::to_string(pid));
  for (const uint32_t thread : filters.threads)
    add("--thread", std::to_string(thread));
  for (const std::string &function : filters.functions)
    add("--function", function);
  for (const std::string &file : filters.files)
    add("--file", file);
  for (const query::AddressRange &range : filters.addresses)
    add("--address", fmt::format("{:#x}:{}", range.first, range.last - range.first + 1));
  for (const std::string &name : filters.locations)
    add("--address", name);
  if (filters.reads != filters.writes)
    words.emplace_back(filters.reads ? "--reads" : "--writes");
  if (filters.from)
    add("--from", *filters.from);
  if (filters.to)
    add("--to", *filters.to);
  if (options.warmUp)
    add("--warm-up", std::to_string(*options.warmUp));
  return output::commandLine(words);
}

Json headingJson(AnalysisRun &run, const Results &results, const AnalysisOptions &options) {
  const Trace &trace = run.trace();
  std::set<uint32_t> threads;
  for (const Stream &stream : trace.streams())
    threads.insert(stream.thread);
  return {{"trace", output::commandLine({options.reading.path})},
          {"command", output::commandLine(trace.recording().command)},
          {"exit_status", output::orNull(trace.recording().exitStatus)},
          {"filters", filtersText(options.replay)},
          {"accesses", run.summary().counted},
          {"threads", threads.size()},
          {"processes", trace.processes().size()},
          {"notices", noticesOf(run, results)}};
}

/// What each command would print with --json.
Json tablesJson(const Results &results, size_t rows) {
  Json json;
  for (const analysis::TopResult &top : results.top) {
    Json table = output::topJson(top, rows);
    for (size_t i = 0; i < table["rows"].size(); ++i)
      table["rows"][i]["pattern_text"] = output::patternText(top.rows[i].counts);
    json["top"].push_back(std::move(table));
  }
  for (const analysis::CacheResult &cache : results.cache)
    json["cache"].push_back(output::cacheJson(cache, rows));
  for (const analysis::ReuseResult &reuse : results.reuse)
    json["reuse"].push_back(output::reuseJson(reuse, rows));
  json["sharing"] = output::sharingJson(results.sharing, rows);
  json["waste"] = output::wasteJson(results.waste, rows);
  json["heap"] = output::heapJson(results.heap, rows);
  for (Json &row : json["heap"]["rows"]) {
    const size_t frames = row["stack"].size();
    row["frame_count"] = frames;
    if (Json &stack = row["stack"]; frames > kMostFrames)
      stack.erase(stack.begin() + kMostFrames, stack.end());
  }
  clipTexts(json);
  return json;
}

Json structsJson(const analysis::LayoutResult &layout) {
  Json json = output::layoutJson(layout);
  clipTexts(json);
  Json kept = Json::array();
  size_t room = kStructsBudget;
  for (Json &one : json["structs"]) {
    if (const size_t bytes = sizeInPage(one); bytes <= room) {
      room -= bytes;
      kept.push_back(std::move(one));
    }
  }
  json["structs"] = std::move(kept);
  return json;
}

Json fittedTablesJson(const Results &results, size_t rows) {
  for (rows = std::min(rows, kMostRows);; rows /= 2)
    if (Json json = tablesJson(results, rows); rows == 0 || sizeInPage(json) <= kTablesBudget)
      return json;
}

Json sourcesJson(AnalysisRun &run, const Results &results, const std::vector<Finding> &findings, const Json &data) {
  Sources sources(run.replay().names(), results, kSourcesBudget);
  const analysis::Contexts &contexts = run.replay().contexts();
  for (uint32_t id = 0; id < contexts.size(); ++id) {
    if (const names::Declaration *declaration = contexts[id].declaration)
      sources.know(declaration->location);
    if (const names::Member *member = contexts[id].member)
      sources.know(member->record->declared);
  }
  for (const Finding &finding : findings)
    for (const SourceLocation *place : finding.places)
      sources.know(place);
  for (const analysis::StructLayout &layout : results.layout.structs)
    sources.know(layout.type->declared);
  for (const analysis::HeapRow &row : output::firstRows(results.heap.rows, kMostRows))
    for (const SourceLocation *frame : row.group.frames)
      sources.know(frame);
  sources.mention(data);
  return sources.finish();
}

} // namespace

std::string pageData(AnalysisRun &run, Results &results, const std::vector<Finding> &findings,
                     const AnalysisOptions &options) {
  Json json = headingJson(run, results, options);
  json["findings"] = findingsJson(findings); // before the tables, so that their lines are the first to be taken
  clipTexts(json);
  json["layout"] = structsJson(results.layout);
  json.update(fittedTablesJson(results, options.top));
  json["sources"] = sourcesJson(run, results, findings, json);
  json["heat_map"] = heatMapJson(results.heatMap, run.replay().contexts(), kHeatMapBudget);
  return compactText(json);
}

std::string summaryJson(AnalysisRun &run, const Results &results, const std::vector<Finding> &findings,
                        const std::string &path, size_t bytes) {
  return output::toText({{"output", path},
                         {"bytes", bytes},
                         {"accesses", run.summary().counted},
                         {"findings", findingsJson(findings)},
                         {"notices", noticesOf(run, results)},
                         {"complete", run.complete()}});
}

} // namespace memreel::cli
