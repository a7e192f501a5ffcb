// What changed between two traces, and whether that fails a gate.
#pragma once

#include "analysis/compare/row_matching.h"
#include "analysis/wording.h"

namespace memreel::analysis {

/// It points into the two profiles.
struct Comparison {
  std::vector<Metric> metrics;
  const Profile &before;
  const Profile &after;
  std::vector<RowPair> rows;         // those that changed, by the greatest share of a total that they moved
  std::optional<double> failAbove{}; // in percent
  std::vector<Metric> failed{};      // the totals that grew by more than that
};

Comparison compare(const Profile &before, const Profile &after, std::vector<Metric> metrics,
                   std::optional<double> failAbove = std::nullopt);
/// The same on every machine, so that a gate is too.
HierarchyShape comparisonShape();

std::string comparisonText(const Comparison &comparison, size_t top);
Json comparisonJson(const Comparison &comparison, size_t top);

} // namespace memreel::analysis
