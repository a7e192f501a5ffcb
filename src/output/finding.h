// Something that an analysis found, and what to try, in plain sentences.
#pragma once

#include "output/table.h"

namespace memreel::output {

struct Finding {
  std::string_view kind;                // for JSON
  const SourceLocation *line = nullptr; // null if it is about the whole program
  std::string text;
};

/// Each after an empty line, and under its line of code if it has one.
std::string findingsText(const std::vector<Finding> &findings);
/// An array of objects with `kind`, `text` and, where there is a line, the keys of locationJson.
Json findingsJson(const std::vector<Finding> &findings);
/// Says that --max-memory left accesses out, if it did.
std::string unfollowedText(uint64_t accesses);
/// Of up to 20 characters.
std::string bar(uint64_t part, uint64_t whole);

} // namespace memreel::output
