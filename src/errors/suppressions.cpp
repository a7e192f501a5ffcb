#include "errors/suppressions.h"

#include "scan/filter.h"
#include "support/files.h"
#include "support/text.h"

#include <algorithm>
#include <fmt/core.h>
#include <fnmatch.h>

namespace memreel::errors {
namespace {

std::optional<Kind> parseKind(std::string_view word) {
  std::string name(word);
  for (char &letter : name)
    letter = letter == '-' ? '_' : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  for (size_t kind = 0; kind < kKindCount; ++kind)
    if (nameOf(static_cast<Kind>(kind)) == name)
      return static_cast<Kind>(kind);
  return std::nullopt;
}

/// A `#` inside a word is part of a name, as in `main::{closure#0}`.
std::string_view withoutComment(std::string_view line) {
  for (size_t i = 0; i < line.size(); ++i)
    if (line[i] == '#' && (i == 0 || std::isspace(static_cast<unsigned char>(line[i - 1])) != 0))
      return line.substr(0, i);
  return line;
}

/// Where a thread was started or a lock was taken does not make an error that code's own.
bool isToBlame(Role role) { return role != Role::Spawn && role != Role::HeldLock && role != Role::EarlierHeldLock; }

} // namespace

std::optional<Kinds> parseKinds(std::string_view list) {
  Kinds kinds;
  for (size_t start = 0, end = 0; start <= list.size(); start = end + 1) {
    end = std::min(list.find(',', start), list.size());
    const std::string_view word = support::trim(list.substr(start, end - start));
    if (const std::optional<Kind> kind = parseKind(word))
      kinds.add(*kind);
    else if (word == "*")
      kinds = Kinds::all();
    else
      return std::nullopt;
  }
  return kinds;
}

std::string listOfKinds() {
  support::Words names;
  for (size_t kind = 0; kind < kKindCount; ++kind)
    names.emplace_back(nameOf(static_cast<Kind>(kind)));
  return support::join(names, ", ");
}

bool Suppression::matches(const Finding &finding) const {
  if (!kinds.has(finding.kind))
    return false;
  const auto fitsName = [&](const std::string &name) {
    return name == pattern || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  };
  if (const auto &place = finding.place;
      place && (fitsName(place->name) || (place->object && fitsName(place->object->declaration->name))))
    return true;

  scan::FilterOptions asFunction;
  scan::FilterOptions asFile;
  asFunction.functions = asFile.files = {pattern};
  const scan::Filter functions(asFunction);
  const scan::Filter files(asFile);
  const auto fitsStack = [&](const Moment &moment) {
    return std::ranges::any_of(moment.stack.frames, [&](const SourceLocation *frame) {
      return functions.matchesCall(frame) || files.matchesCall(frame);
    });
  };
  return fitsStack(finding.at) || std::ranges::any_of(finding.related, [&](const Related &related) {
           return isToBlame(related.role) && fitsStack(related.moment);
         });
}

std::vector<Suppression> readSuppressions(const std::string &path) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  std::string text = support::replaceAll(support::replaceAll(support::readFile(path), "\r\n", "\n"), "\r", "\n");
  if (text.find('\0') != std::string::npos)
    throw Error(fmt::format("{} is not UTF-8 text; save it as UTF-8", path));
  if (text.starts_with(kByteOrderMark))
    text.erase(0, kByteOrderMark.size());

  std::vector<Suppression> rules;
  size_t number = 0;
  for (const std::string_view line : support::splitLines(text)) {
    ++number;
    const std::string_view rule = support::trim(withoutComment(line));
    if (rule.empty())
      continue;
    const size_t colon = rule.find(':');
    const std::string_view pattern = colon == std::string_view::npos ? "" : support::trim(rule.substr(colon + 1));
    if (pattern.empty())
      throw Error(fmt::format("{}:{}: '{}' is no rule; write KIND:PATTERN, such as race:update_stats", path, number,
                              support::visible(rule)));
    const std::optional<Kinds> kinds = parseKinds(rule.substr(0, colon));
    if (!kinds)
      throw Error(fmt::format("{}:{}: '{}' is no kind of error; write * or some of {}", path, number,
                              support::visible(rule.substr(0, colon)), listOfKinds()));
    rules.push_back({*kinds, std::string(pattern), path, number});
  }
  return rules;
}

} // namespace memreel::errors
