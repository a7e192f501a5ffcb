// What a report opens on: the few results that are most worth acting on, in plain words.
#pragma once

#include "report/results.h"

namespace memreel::cli {

/// Names stand between backquotes.
struct Finding {
  std::string kind;
  std::string analysis; // the command, and the section of the page, that tell more
  std::string title;
  std::string text;
  double share = 0;
  std::string shareOf; // "L1 misses"
  std::vector<const SourceLocation *> places;
  /// A rough guess at the share of memory time at stake. It only orders the findings.
  double weight = 0;
};

std::vector<Finding> findingsOf(const Results &results);

} // namespace memreel::cli
