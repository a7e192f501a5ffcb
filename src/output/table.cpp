#include "output/table.h"

#include "output/json.h"
#include "output/text.h"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>

namespace memreel::output {
namespace {

constexpr size_t kLongName = 60;
constexpr size_t kParagraphWidth = 100;

size_t widthOf(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

} // namespace

Table::Table(std::vector<std::string> headings) {
  for (std::string &heading : headings) {
    alignsLeft_.push_back(heading.starts_with('<'));
    heading.erase(0, alignsLeft_.back() ? 1 : 0);
  }
  add(std::move(headings));
}

void Table::add(std::vector<std::string> cells) {
  cells.resize(alignsLeft_.size());
  rows_.push_back(std::move(cells));
}

std::string Table::text() const {
  std::vector<size_t> widths(alignsLeft_.size() - 1);
  for (const auto &row : rows_)
    for (size_t i = 0; i < widths.size(); ++i)
      widths[i] = std::max(widths[i], widthOf(row[i]));
  std::string text;
  for (const auto &row : rows_) {
    std::string line;
    for (size_t i = 0; i < widths.size(); ++i) {
      const std::string gap(widths[i] - widthOf(row[i]), ' ');
      line += (alignsLeft_[i] ? row[i] + gap : gap + row[i]) + "  ";
    }
    const size_t indent = widthOf(line);
    for (char letter : row.back())
      (line += letter).append(letter == '\n' ? indent : 0, ' ');
    text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string percent(uint64_t part, uint64_t whole) {
  if (whole == 0)
    return "-";
  if (part == 0 || part == whole)
    return part == 0 ? "0%" : "100%";
  const double share = 100 * static_cast<double>(part) / static_cast<double>(whole);
  return share < 0.05 ? "<0.1%" : fmt::format("{:.1f}%", part < whole ? std::min(share, 99.9) : share);
}

std::string bar(uint64_t part, uint64_t whole) {
  constexpr double kWidth = 20;
  std::string marks(whole == 0 ? 0 : std::lround(kWidth * static_cast<double>(part) / static_cast<double>(whole)), '#');
  return marks;
}

std::string shortName(std::string_view name, int keptDepth) {
  if (name.size() <= kLongName)
    return printable(name);
  std::string bare;
  int depth = 0;
  for (char letter : name) {
    const bool isOperator = bare.ends_with("operator") || bare.ends_with("operator<");
    if (letter == '<' && (depth > 0 || !isOperator))
      bare += ++depth <= keptDepth ? "<" : depth == keptDepth + 1 ? "<...>" : "";
    else if (letter == '>' && depth > 0)
      bare += depth-- <= keptDepth ? ">" : "";
    else if (depth <= keptDepth)
      bare += letter;
  }
  return printable(depth == 0 ? bare : name);
}

std::string functionLabel(const SourceLocation &location) {
  return location.function.empty() ? "(unknown code)" : shortName(location.function);
}

std::string lineLabel(const SourceLocation &location) {
  if (location.file.empty())
    return functionLabel(location);
  const std::string line = location.line == 0 ? "?" : std::to_string(location.line);
  return fmt::format("{}:{} {}", printable(location.file), line, functionLabel(location));
}

std::string paragraph(std::string_view text, std::string_view indent) {
  std::string folded;
  size_t room = kParagraphWidth;
  while (text.size() > room) {
    size_t space = text.rfind(' ', room);
    if (space == text.npos)
      space = text.find(' ');
    if (space == text.npos)
      break;
    folded.append(text.substr(0, space)).append("\n").append(indent);
    text.remove_prefix(space + 1);
    room = kParagraphWidth - indent.size();
  }
  return folded.append(text) + '\n';
}

Json locationJson(const SourceLocation &location) {
  return {{"function", location.function}, {"file", location.file}, {"line", location.line}};
}

} // namespace memreel::output
