#include "names/spelling.h"

#include <algorithm>
#include <charconv>
#include <fmt/core.h>
#include <numeric>
#include <set>
#include <tuple>

namespace memreel::names {
namespace {

constexpr size_t kMaxSuggestions = 5;
constexpr size_t kMaxChoices = 12;
constexpr size_t kMaxComparedBytes = 128;

std::string lowered(std::string_view text) {
  std::string lower(text.substr(0, kMaxComparedBytes));
  for (char &letter : lower)
    letter = static_cast<char>(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
  return lower;
}

/// Swapping two neighbours counts as one edit.
size_t editDistance(std::string_view from, std::string_view to) {
  std::vector<size_t> older(to.size() + 1);
  std::vector<size_t> old(to.size() + 1);
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= from.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (from[i - 1] != to[j - 1])});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
        row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

std::string_view lastPart(std::string_view name) {
  const size_t colons = name.rfind("::");
  if (colons != std::string_view::npos)
    name.remove_prefix(colons + 2);
  return name.starts_with("heap@") || name.starts_with("mmap@") ? name : name.substr(0, name.find('@'));
}

} // namespace

bool take(std::string_view &text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  text.remove_prefix(found ? prefix.size() : 0);
  return found;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

std::optional<uint64_t> takeNumber(std::string_view &text) {
  std::string_view rest = text;
  const int base = take(rest, "0x") || take(rest, "0X") ? 16 : 10;
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(std::to_address(rest.begin()), std::to_address(rest.end()), number, base);
  if (error != std::errc())
    return std::nullopt;
  text.remove_prefix(end - text.data());
  return number;
}

std::string_view takeFieldName(std::string_view &text) {
  size_t length = 0;
  for (unsigned depth = 0; length < text.size(); ++length) {
    const char next = text[length];
    if (text.substr(length).starts_with("::"))
      ++length;
    else if (next == '<' || (next == '>' && depth > 0))
      depth += next == '<' ? 1 : -1;
    else if (depth == 0 && std::string_view(".[-+):,}").find(next) != std::string_view::npos)
      break;
  }
  const std::string_view name = text.substr(0, length);
  text.remove_prefix(length);
  return name;
}

std::optional<uint64_t> takeAddress(std::string_view &text) {
  if (take(text, "(nil)"))
    return 0;
  std::string_view rest = text;
  if (const size_t equals = rest.find("= "); rest.starts_with('$') && equals != std::string_view::npos)
    rest.remove_prefix(equals + 2);
  if (const size_t end = std::min({rest.find(") 0x"), rest.find(") 0X"), rest.find(") @0x")});
      rest.starts_with('(') && end != std::string_view::npos)
    rest.remove_prefix(end + 2);
  take(rest, "@");
  const std::optional<uint64_t> address =
      rest.starts_with("0x") || rest.starts_with("0X") ? takeNumber(rest) : std::nullopt;
  if (!address)
    return std::nullopt;
  if (const size_t end = rest.rfind('>'); rest.starts_with(" <") && end != std::string_view::npos)
    rest.remove_prefix(end + 1);
  text = rest.starts_with(" \"") || rest.starts_with(": ") || rest == ":" ? "" : rest;
  return address;
}

std::vector<std::string> nearestTo(std::string_view wanted, const std::vector<std::string> &candidates) {
  const std::string whole = lowered(wanted);
  const std::string last = lowered(lastPart(wanted));
  const size_t furthest = 1 + last.size() / 4;
  std::set<std::tuple<size_t, size_t, std::string_view>> ranked;
  for (const std::string &candidate : candidates) {
    const std::string own = lowered(lastPart(candidate));
    const bool isPart = last.size() >= 3 && own.find(last) != std::string::npos;
    const size_t distance = std::min(editDistance(last, own), isPart ? furthest : SIZE_MAX);
    if (distance <= furthest && distance < std::max(last.size(), own.size()))
      ranked.emplace(distance, editDistance(whole, lowered(candidate)), candidate);
  }
  std::vector<std::string> nearest;
  for (const auto &[distance, wholeDistance, candidate] : ranked)
    if (nearest.size() < kMaxSuggestions)
      nearest.emplace_back(candidate);
  return nearest;
}

std::string listed(const std::vector<std::string> &choices) {
  std::string text;
  for (size_t i = 0; i < std::min(choices.size(), kMaxChoices); ++i)
    text += (i == 0 ? "" : i + 1 == choices.size() ? " or " : ", ") + choices[i];
  return choices.size() > kMaxChoices ? fmt::format("{} or one of {} more", text, choices.size() - kMaxChoices) : text;
}

} // namespace memreel::names
