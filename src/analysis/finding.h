// Something that an analysis found, and what to try, in plain sentences. Commands print findings as their advice, and
// the report opens on the most costly ones.
#pragma once

#include "analysis/wording.h"

namespace memreel::analysis {

// Rough costs, in accesses that hit L1.
inline constexpr double kMissCost = 10;
inline constexpr double kMemoryCost = 50;   // on top of that, of a miss in the last level
inline constexpr double kTransferCost = 30; // of a cache line that moves between threads
inline constexpr double kAllocationCost = 30;

struct Finding {
  std::string_view kind;                        // a key for JSON, such as "loop_order"
  std::string title{};                          // names stand between backquotes
  std::string text{};                           // what was seen, and what to try
  std::vector<const SourceLocation *> places{}; // none if it is about no line of code
  double share = 0;                             // from 0 to 1
  std::string_view shareOf{};                   // such as "L1 misses"
  double cost = 0;                              // a guess at the time at stake, which only orders the findings
  std::string_view analysis{};                  // the command that tells more; the report fills it in
};

/// Zero of nothing.
double ratio(uint64_t part, uint64_t whole);
/// Leaves out null, and the second place if it is the same line as the first.
std::vector<const SourceLocation *> placesOf(const SourceLocation *first, const SourceLocation *second = nullptr);
/// Whether some finding names this line. If `analysis` is given, only its findings count.
bool anyNames(const std::vector<Finding> &findings, const SourceLocation &line, std::string_view analysis = {});

/// Each after an empty line, and under its first place if it has one.
std::string findingsText(const std::vector<Finding> &findings);
/// An array of objects with `kind`, `text` and, where there is a place, the keys of locationJson.
Json findingsJson(const std::vector<Finding> &findings);

} // namespace memreel::analysis
