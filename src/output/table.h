// The ranked tables that the analyses print, as text and as JSON.
#pragma once

#include "analysis/grouping.h"

#include <nlohmann/json_fwd.hpp>

namespace memreel::output {

using Json = nlohmann::ordered_json;

/// Columns are as wide as their cells. Cells are printed as they are, so make a program's names `printable` first.
class Table {
public:
  /// Columns are aligned to the right, but for the last and those whose heading starts with '<'.
  explicit Table(std::vector<std::string> headings);

  /// The last cell may have several lines.
  void add(std::vector<std::string> cells);
  std::string text() const;

private:
  std::vector<bool> alignsLeft_;
  std::vector<std::vector<std::string>> rows_;
};

/// "12.5%", or "-" of nothing. Only none is "0%", and only all is "100%".
std::string percent(uint64_t part, uint64_t whole);
/// Printable, and with its template arguments left out if it is long.
std::string shortName(std::string_view name);
/// "demo.c:7 main", printable.
std::string lineLabel(const SourceLocation &location);
/// "Line", "Function" and so on.
std::string groupHeading(analysis::GroupBy by);
/// Printable. That of a stack has a line for each frame.
std::string groupLabel(const analysis::Group &group);
/// A line that says how many rows `--top` left out, if any.
std::string moreRows(size_t rows, size_t top);
/// Folded at spaces to fit a terminal, with `indent` before each line but the first, and a newline at the end.
std::string paragraph(std::string_view text, std::string_view indent = {});

/// With `function`, `file` and `line`.
Json locationJson(const SourceLocation &location);
/// The keys that name a row, to which its counts can be added.
Json groupJson(const analysis::Group &group);

/// The first `top` rows.
template <class Row>
std::span<const Row> firstRows(const std::vector<Row> &rows, size_t top) {
  return {rows.data(), std::min(top, rows.size())};
}

} // namespace memreel::output
