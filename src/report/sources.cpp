#include "report/sources.h"

#include "analysis/page_json.h"
#include "names/names.h"

namespace memreel::report {
namespace {

using analysis::clipped;
using analysis::sizeInPage;
using output::Json;

constexpr uint32_t kLinesAround = 4;
/// A longer file is shown in parts, to keep its listing quick to draw.
constexpr uint32_t kLongestWholeFile = 3000;
constexpr size_t kLongestLine = 400;
// The most that the numbers and punctuation of each take in JSON.
constexpr size_t kLineBytes = 16;
constexpr size_t kCountsBytes = 84;
constexpr size_t kFileBytes = 100;

} // namespace

SourceListing::SourceListing(const names::Names &names, const analysis::Overview &overview, size_t budget)
    : names_(names), overview_(overview), room_(budget) {
  for (const analysis::LineCounts &counts : overview.accessesByLine)
    add(counts);
  for (const analysis::LineCounts &counts : overview.missesByLine)
    add(counts);
}

void SourceListing::add(const analysis::LineCounts &counts) {
  if (counts.line->file.empty())
    return;
  File &file = fileOf(*counts.line);
  Counts &sums = file.counts[counts.line->line];
  sums = {sums[0] + counts.reads, sums[1] + counts.writes, sums[2] + counts.l1Misses, sums[3] + counts.llMisses};
  file.accesses += counts.reads + counts.writes;
}

SourceListing::File &SourceListing::fileOf(const SourceLocation &location) {
  const auto [entry, isNew] =
      files_.try_emplace({location.file, location.file.starts_with('/') ? "" : location.directory});
  if (isNew)
    entry->second.sample = location;
  return entry->second;
}

void SourceListing::know(const SourceLocation *location) {
  if (location && !location->file.empty())
    fileOf(*location);
}

std::optional<std::string> SourceListing::textOf(const File &file, uint32_t line) const {
  SourceLocation location = file.sample;
  location.line = line;
  return names_.sourceLine(location);
}

bool SourceListing::take(File &file, uint32_t line) {
  if (file.taken.contains(line))
    return true;
  if (file.taken.empty())
    file.readable = textOf(file, 1).has_value();
  const bool hasCounts = file.counts.contains(line);
  const std::optional<std::string> whole = file.readable && line != 0 ? textOf(file, line) : std::nullopt;
  if (!whole && !hasCounts)
    return false;
  std::string text = clipped(whole.value_or(""), kLongestLine);
  size_t bytes = sizeInPage(text) + kLineBytes + (hasCounts ? kCountsBytes : 0);
  if (file.taken.empty())
    bytes += sizeInPage(file.sample.file) + sizeInPage(file.sample.directory) + kFileBytes;
  if (bytes > room_)
    return false;
  room_ -= bytes;
  file.taken.emplace(line, std::move(text));
  return true;
}

void SourceListing::takeAround(File &file, uint32_t line) {
  if (!take(file, line) || line == 0)
    return;
  for (uint32_t distance = 1; distance <= kLinesAround; ++distance) {
    if (line > distance)
      take(file, line - distance);
    take(file, line + distance);
  }
}

void SourceListing::mention(const Json &json) {
  if (!json.is_structured())
    return;
  const auto name = json.find("file");
  const auto line = json.find("line");
  if (name != json.end() && line != json.end() && name->is_string() && line->is_number()) {
    const std::string_view wanted = name->get_ref<const std::string &>();
    for (auto file = files_.lower_bound({wanted, ""}); file != files_.end() && file->first.first == wanted; ++file)
      takeAround(file->second, *line);
  }
  for (const Json &part : json)
    mention(part);
}

Json SourceListing::fileJson(const File &file) const {
  Json lines = Json::array();
  for (const auto &[line, text] : file.taken) {
    Json &entry = lines.emplace_back(Json::array({line, text}));
    if (const auto counts = file.counts.find(line); counts != file.counts.end())
      for (const uint64_t count : counts->second)
        entry.push_back(count);
  }
  const bool goesOn = file.readable && textOf(file, file.taken.rbegin()->first + 1);
  return {{"file", file.sample.file},  {"directory", file.sample.directory},
          {"accesses", file.accesses}, {"readable", file.readable},
          {"goes_on", goesOn},         {"lines", std::move(lines)}};
}

Json SourceListing::finish() {
  for (const analysis::LineCounts &counts : overview_.accessesByLine)
    if (!counts.line->file.empty())
      if (File &file = fileOf(*counts.line); file.taken.size() < kLongestWholeFile)
        takeAround(file, counts.line->line);

  std::vector<File *> order;
  for (auto &[name, file] : files_)
    if (!file.taken.empty())
      order.push_back(&file);
  std::ranges::sort(order, [](const File *left, const File *right) {
    return std::tie(right->accesses, left->sample.file, left->sample.directory) <
           std::tie(left->accesses, right->sample.file, right->sample.directory);
  });
  Json json = Json::array();
  for (File *file : order) {
    if (file->readable && !analysis::isInSystemHeader(file->sample) && !textOf(*file, kLongestWholeFile + 1))
      for (uint32_t line = 1; take(*file, line);)
        ++line;
    json.push_back(fileJson(*file));
  }
  return json;
}

} // namespace memreel::report
