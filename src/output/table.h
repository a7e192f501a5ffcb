// Tables, percentages, paragraphs and labels for source lines, as the analyses print them.
#pragma once

#include "memreel/trace.h"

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
/// A bar of up to 20 characters.
std::string bar(uint64_t part, uint64_t whole);
/// Printable, and with its template arguments left out if it is long.
/// `keptDepth` levels of them stay.
std::string shortName(std::string_view name, int keptDepth = 0);
/// The short name of its function, or "(unknown code)".
std::string functionLabel(const SourceLocation &location);
/// "demo.c:7 main", printable.
std::string lineLabel(const SourceLocation &location);
/// Folded at spaces to fit a terminal, with `indent` before each line but the first, and a newline at the end.
std::string paragraph(std::string_view text, std::string_view indent = {});

/// With `function`, `file` and `line`.
Json locationJson(const SourceLocation &location);

/// The first `top` rows.
template <class Row>
std::span<const Row> firstRows(const std::vector<Row> &rows, size_t top) {
  return {rows.data(), std::min(top, rows.size())};
}

} // namespace memreel::output
