// What the answers of all analyses are written with: labels for rows, and the helpers of src/output.
#pragma once

#include "analysis/grouping.h"
#include "output/table.h"
#include "output/text.h"

namespace memreel::analysis {

using output::bar, output::byteSize, output::counted, output::firstRows, output::functionLabel, output::grouped,
    output::Json, output::lineLabel, output::locationJson, output::paragraph, output::percent, output::printable,
    output::shortName, output::Table;

/// "Line", "Function" and so on.
std::string groupHeading(GroupBy by);
/// Printable. The label of a stack has a line for each frame.
std::string groupLabel(const Group &group);
/// The keys that name a row, to which its counts can be added.
Json groupJson(const Group &group);
/// A line that says how many rows `--top` left out, if any.
std::string moreRows(size_t rows, size_t top);
/// A paragraph that says how many accesses `--max-memory` left out, if any.
std::string unfollowedText(uint64_t accesses);

/// A paragraph for each sentence that says how an answer may be wrong.
std::string caveatsText(const std::vector<std::string> &caveats);

/// For the middle of a sentence: "list.c:12 in push", without the file's folders.
std::string placeText(const SourceLocation &line);

// In the title of a finding, names stand between backquotes.
std::string asCode(std::string_view name);
std::string functionAsCode(const SourceLocation &line);

} // namespace memreel::analysis
