#include "report/report.h"

#include "analysis/page_json.h"
#include "report/notices.h"
#include "report/page.h"
#include "report/sources.h"

#include <fmt/core.h>
#include <map>
#include <set>

namespace memreel::report {
namespace {

using analysis::Finding;
using output::Json;

// In bytes. With 0.3 MB of scripts and the heading, a page stays under 10 MB.
constexpr size_t kHeatMapBytes = 4'000'000;
constexpr size_t kTablesBytes = 2'200'000;
constexpr size_t kStructsBytes = 600'000;
constexpr size_t kSourcesBytes = 2'000'000;
constexpr size_t kMostRankedFindings = 7;

struct SectionKind {
  const char *key; // in the page's data; for a section with findings, also the command that tells more
  std::unique_ptr<analysis::Section> (*make)(const analysis::SectionSetup &);
  size_t ownBytes = 0; // zero for tables, which share kTablesBytes
};

/// Findings of equal cost come in this order.
constexpr std::array<SectionKind, 8> kSections = {{
    {"cache", analysis::makeCacheSection},
    {"reuse", analysis::makeReuseSection},
    {"layout", analysis::makeLayoutSection, kStructsBytes},
    {"sharing", analysis::makeSharingSection},
    {"waste", analysis::makeWasteSection},
    {"heap", analysis::makeHeapSection},
    {"top", analysis::makeTopSection},
    {"heat_map", analysis::makeHeatMapSection, kHeatMapBytes},
}};

/// Each live block takes about 60 bytes, for its name and in `heap`. The more there are, the less is left of 1 GiB for
/// the shadow memory of `waste` and `sharing`.
double memoryShareFor(const Trace &trace) {
  constexpr double kBlocksThatAreFree = 2e6;
  constexpr double kBlocksThatTakeAll = 12e6;
  constexpr double kLeastShare = 0.1;
  int64_t live = 0;
  int64_t most = 0;
  try {
    trace.forEachHeapEvent([&](const HeapEvent &event) {
      live += event.kind == HeapEventKind::Allocate || event.kind == HeapEventKind::PoolAllocate;
      live -= event.kind == HeapEventKind::Release || event.kind == HeapEventKind::PoolRelease;
      most = std::max(most, live);
    });
  } catch (const Error &) {
    return 1; // the run meets the damaged notes too, and reports them
  }
  const double share = (kBlocksThatTakeAll - static_cast<double>(most)) / (kBlocksThatTakeAll - kBlocksThatAreFree);
  return std::clamp(share, kLeastShare, 1.0);
}

Json rankedJson(const std::vector<Finding> &findings) {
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

/// The options that would choose the same accesses, as they would be typed.
std::string filtersText(const analysis::RunOptions &options) {
  const scan::FilterOptions &filters = options.filters;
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
  for (const scan::AddressRange &range : filters.addresses)
    add("--address", fmt::format("{:#x}:{}", range.first, range.last - range.first + 1));
  for (const std::string &name : filters.locations)
    add("--address", name);
  for (const std::string &function : options.allocators)
    add("--alloc-fn", function);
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

} // namespace

Report::Report(analysis::Run &run, const analysis::CacheOptions &cache) : run_(run) {
  const analysis::SectionSetup setup{run, cache.shape, cache.causes, cache.prefetcher, memoryShareFor(run.trace())};
  for (const SectionKind &kind : kSections)
    sections_.push_back(kind.make(setup));
}

std::vector<analysis::Analysis *> Report::analyses() const {
  std::vector<analysis::Analysis *> all;
  all.reserve(sections_.size());
  for (const auto &section : sections_)
    all.push_back(&section->analysis());
  return all;
}

void Report::conclude() {
  const analysis::Groupings groupings(run_.contexts());
  for (const auto &section : sections_)
    section->conclude(groupings, overview_);
  errors_.emplace(run_, overview_);
  std::ranges::copy(errors_->places(), std::back_inserter(overview_.otherPlaces));
  if (overview_.accesses == 0)
    return;
  auto append = [&](const std::vector<Finding> &more, size_t section) {
    for (const Finding &finding : more)
      findings_.emplace_back(finding).analysis = kSections[section].key;
  };
  for (size_t i = 0; i < sections_.size(); ++i)
    append(sections_[i]->findings(overview_, findings_), i);
  std::multimap<double, Finding, std::greater<>> byCost;
  for (Finding &finding : std::exchange(findings_, {}))
    byCost.emplace(finding.cost, std::move(finding));
  for (auto &[cost, finding] : byCost)
    if (findings_.size() < kMostRankedFindings)
      findings_.push_back(std::move(finding));
  for (size_t i = 0; i < sections_.size(); ++i)
    append(sections_[i]->closingFindings(findings_), i);
  // Line 0 stands for code that the optimiser has merged, and is no place to look at.
  for (Finding &finding : findings_)
    std::erase_if(finding.places, [](const SourceLocation *place) { return place->line == 0 && !place->file.empty(); });
}

void Report::compareWith(std::string tracePath, std::vector<analysis::Comparison> comparisons) {
  earlierPath_ = std::move(tracePath);
  comparisons_ = std::move(comparisons);
}

Json Report::headingJson(const std::string &tracePath) const {
  const Trace &trace = run_.trace();
  std::set<uint32_t> threads;
  for (const Stream &stream : trace.streams())
    threads.insert(stream.thread);
  return {{"trace", output::commandLine({tracePath})},
          {"command", output::commandLine(trace.recording().command)},
          {"exit_status", output::orNull(trace.recording().exitStatus)},
          {"filters", filtersText(run_.options())},
          {"accesses", run_.summary().counted},
          {"threads", threads.size()},
          {"processes", trace.processes().size()},
          {"notices", noticesOf(run_, overview_)}};
}

/// Halves the number of rows until the tables fit.
Json Report::tablesJson(size_t rows) {
  for (rows = std::min(rows, analysis::kMostRowsInPage);; rows /= 2) {
    Json json;
    for (size_t i = 0; i < sections_.size(); ++i)
      if (kSections[i].ownBytes == 0)
        json[kSections[i].key] = sections_[i]->json({rows, kTablesBytes});
    json["comparison"] = comparisons_.empty() ? Json() : Json{{"trace", output::commandLine({earlierPath_})}};
    for (const analysis::Comparison &comparison : comparisons_)
      json["comparison"]["tables"].push_back(analysis::comparisonJson(comparison, rows));
    analysis::clipTexts(json);
    if (rows == 0 || analysis::sizeInPage(json) <= kTablesBytes)
      return json;
  }
}

Json Report::sourcesJson(const Json &data) {
  SourceListing listing(run_.names(), overview_, kSourcesBytes);
  const analysis::Contexts &contexts = run_.contexts();
  for (uint32_t id = 0; id < contexts.size(); ++id) {
    if (const names::Declaration *declaration = contexts[id].declaration)
      listing.know(declaration->location);
    if (const names::Member *member = contexts[id].member)
      listing.know(member->record->declared);
  }
  for (const Finding &finding : findings_)
    for (const SourceLocation *place : finding.places)
      listing.know(place);
  for (const SourceLocation *place : overview_.otherPlaces)
    listing.know(place);
  listing.mention(data);
  return listing.finish();
}

std::string Report::page(const std::string &tracePath, size_t rows) {
  // Source lines get their room in the order in which the data mentions them, so the findings come first.
  Json json = headingJson(tracePath);
  json["errors"] = errors_->json(tracePath);
  json["findings"] = rankedJson(findings_);
  analysis::clipTexts(json);
  for (size_t i = 0; i < sections_.size(); ++i)
    if (kSections[i].ownBytes != 0)
      json[kSections[i].key] = sections_[i]->json({rows, kSections[i].ownBytes});
  json.update(tablesJson(rows));
  json["sources"] = sourcesJson(json);
  return pageAround(analysis::compactText(json));
}

std::string Report::summaryText(const std::string &pagePath, size_t pageBytes) const {
  std::string text = errors_->text();
  for (const Finding &finding : findings_) {
    text += "- " + output::paragraph(output::printable(finding.title), "  ");
    for (const SourceLocation *place : finding.places)
      if (!place->file.empty())
        text += fmt::format("    {}:{}\n", output::printable(place->file), place->line);
  }
  return fmt::format("{}{}Wrote {} ({}). Open it in a browser.\n", text, text.empty() ? "" : "\n",
                     output::printable(pagePath), output::byteSize(pageBytes));
}

std::string Report::summaryJson(const std::string &tracePath, const std::string &pagePath, size_t pageBytes) const {
  return output::toText({{"output", pagePath},
                         {"bytes", pageBytes},
                         {"accesses", run_.summary().counted},
                         {"errors", errors_->json(tracePath)},
                         {"findings", rankedJson(findings_)},
                         {"notices", noticesOf(run_, overview_)},
                         {"complete", run_.isComplete()}});
}

} // namespace memreel::report
