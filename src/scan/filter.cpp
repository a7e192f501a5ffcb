#include "scan/filter.h"

#include "support/numbers.h"

#include "format/symbols.h"

#include <algorithm>
#include <fnmatch.h>

namespace memreel::scan {
namespace {

/// Whether the pattern fits all of `name`, or all that follows one of its separators.
bool matchesEnd(const std::string &pattern, const std::string &name, std::string_view separator) {
  for (size_t start = 0;; start += separator.size()) {
    // "operator[]" is no glob for itself.
    if (pattern == name.c_str() + start || fnmatch(pattern.c_str(), name.c_str() + start, 0) == 0)
      return true;
    start = name.find(separator, start);
    if (start == std::string::npos)
      return false;
  }
}

std::string withoutTemplateArguments(std::string_view name) {
  std::string bare;
  int depth = 0;
  for (char letter : name) {
    bool isOperator = bare.ends_with("operator") || bare.ends_with("operator<");
    if (letter == '<' && (depth > 0 || !isOperator))
      ++depth;
    else if (letter == '>' && depth > 0)
      --depth;
    else if (depth == 0)
      bare += letter;
  }
  return bare;
}

bool matchesName(const std::string &pattern, std::string_view function) {
  return matchesEnd(pattern, std::string(function), "::") ||
         matchesEnd(pattern, withoutTemplateArguments(function), "::");
}

bool matchesFunction(const std::string &pattern, const SourceLocation &location) {
  const std::string_view name = location.function;
  return matchesName(pattern, name) ||
         (name.ends_with(format::kParallelRegion) &&
          matchesName(pattern, name.substr(0, name.size() - format::kParallelRegion.size())));
}

bool matchesFile(std::string pattern, const SourceLocation &location) {
  if (size_t colon = pattern.rfind(':'); colon != std::string::npos) {
    if (std::optional<uint64_t> line = support::parseNumber(std::string_view(pattern).substr(colon + 1))) {
      if (*line != location.line)
        return false;
      pattern.erase(colon);
    }
  }
  if (pattern.starts_with("./"))
    pattern.erase(0, 2);
  std::string path(location.file.substr(location.file.starts_with("./") ? 2 : 0));
  if (!path.empty() && !path.starts_with('/') && !location.directory.empty())
    path = std::string(location.directory) + '/' + path;
  return matchesEnd(pattern, path, "/");
}

template <class List, class Test>
bool allows(const List &list, const Test &test) {
  return list.empty() || std::ranges::any_of(list, test);
}

bool isOwnAt(const AddressRange &range, const Access &access, Instant now) {
  if (range.owners.empty())
    return true;
  const auto owner = range.owners.find(access.process);
  if (owner == range.owners.end())
    return false;
  return !(now < range.born) && now < owner->second;
}

} // namespace

std::optional<AddressRange> AddressRange::parse(std::string_view text) {
  size_t split = text.find_first_of(":-");
  std::optional<uint64_t> first = support::parseNumber(text.substr(0, split));
  if (!first)
    return std::nullopt;
  std::optional<uint64_t> size = 1;
  if (split != std::string_view::npos && text[split] == ':') {
    size = support::parseSize(text.substr(split + 1));
  } else if (split != std::string_view::npos) {
    std::optional<uint64_t> end = support::parseNumber(text.substr(split + 1));
    size = end && *end > *first ? *end - *first : 0;
  }
  if (!size || *size == 0 || *size - 1 > UINT64_MAX - *first)
    return std::nullopt;
  return AddressRange{*first, *first + (*size - 1)};
}

bool FilterOptions::selectsEveryKind() const {
  return threads.empty() && pids.empty() && functions.empty() && files.empty() && addresses.empty() &&
         locations.empty() && reads == writes;
}

bool FilterOptions::selectsAll() const { return selectsEveryKind() && !from && !to; }

Filter::Filter(const FilterOptions &options) : options_(options), matchesEvery_(options.selectsEveryKind()) {
  if (!options.locations.empty())
    throw Error("--address takes no name here; `memreel show` gives the address of " + options.locations.front());
}

bool Filter::matchesEveryAccess() const {
  return options_.functions.empty() && options_.files.empty() && options_.addresses.empty() &&
         options_.reads == options_.writes;
}

bool Filter::matchesThread(uint32_t pid, uint32_t thread) const {
  return allows(options_.pids, [&](uint32_t wanted) { return wanted == pid; }) &&
         allows(options_.threads, [&](uint32_t wanted) { return wanted == thread; });
}

bool Filter::matchesCode(const SourceLocation &location) const {
  return allows(options_.functions, [&](const std::string &name) { return matchesFunction(name, location); }) &&
         allows(options_.files, [&](const std::string &name) { return matchesFile(name, location); });
}

bool Filter::matchesSite(const Site &site) const {
  return (options_.reads == options_.writes || options_.writes == (site.kind == SiteKind::Write)) &&
         matchesCode(*site.location);
}

bool Filter::matchesCall(const SourceLocation *caller) const {
  return options_.reads == options_.writes && matchesCode(caller ? *caller : SourceLocation());
}

bool Filter::check(const Access &access, Instant now) {
  auto overlaps = [&](const AddressRange &range) {
    return access.address <= range.last &&
           (access.address >= range.first || range.first - access.address < access.value.size()) &&
           isOwnAt(range, access, now);
  };
  if (!allows(options_.addresses, overlaps) || !matchesThread(access.pid, access.thread))
    return false;
  auto known = sites_.find(access.site);
  return known != sites_.end() ? known->second : sites_[access.site] = matchesSite(*access.site);
}

} // namespace memreel::scan
