#include "query/diff/skips.h"

#include <algorithm>

namespace memreel::query {
namespace {

bool namesCode(const std::string &name, const SourceLocation *location) {
  const size_t lastNonDigit = name.find_last_not_of("0123456789");
  const bool isLine = lastNonDigit < name.size() - 1 && name[lastNonDigit] == ':';
  scan::FilterOptions code;
  (isLine ? code.files : code.functions) = {name};
  for (; location; location = location->inlinedAt)
    if (scan::Filter(code).matchesCall(location))
      return true;
  return false;
}

/// "seed" is a whole part of "main::seed" and of "state.seed[2]", but not of "seeds".
bool namesPartOf(std::string_view name, std::string_view place) {
  for (size_t start = place.find(name); start != std::string_view::npos; start = place.find(name, start + 1)) {
    const std::string_view rest = place.substr(start + name.size());
    if ((start == 0 || place[start - 1] == '.' || place[start - 1] == ':') &&
        (rest.empty() || rest.find_first_of(".[+#") == 0))
      return true;
  }
  return false;
}

} // namespace

Skips::Skips(const std::vector<std::string> &names, std::vector<uint64_t> &hidden) : names_(names), hidden_(hidden) {
  hidden.assign(names.size(), 0);
}

bool Skips::hidesLocation(const SourceLocation *location) {
  const auto [known, isNew] = namesByLocation_.try_emplace(location);
  if (isNew)
    known.value() = std::ranges::find_if(names_, [&](const std::string &name) { return namesCode(name, location); }) -
                    names_.begin();
  if (known->second == names_.size())
    return false;
  ++hidden_[known->second];
  return true;
}

bool Skips::hidesCode(const SourceLocation *location, RunView &view) {
  if (empty())
    return false;
  if (hidesLocation(location))
    return true;
  for (const CallPath *path = &view.callers(); path; path = path->caller)
    if (hidesLocation(path->call))
      return true;
  return false;
}

bool Skips::hidesAccess(const SourceLocation *location, RunView &view, uint64_t address) {
  if (empty() || hidesCode(location, view))
    return !empty();
  const std::string place = view.place(address, 1).name;
  const auto name = std::ranges::find_if(names_, [&](const std::string &each) { return namesPartOf(each, place); });
  if (name == names_.end())
    return false;
  ++hidden_[name - names_.begin()];
  return true;
}

} // namespace memreel::query
