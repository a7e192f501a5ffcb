// OpenMP's workers enter a parallel region with no traced caller, while the thread that began it has its whole stack.
// This gives them all the same stack, so that one loop is one row.
#pragma once

#include "analysis/grouping.h"

#include <map>

namespace memreel::analysis {

class ParallelRegions {
public:
  /// It does nothing unless `by` is Stack.
  ParallelRegions(const Contexts &contexts, GroupBy by);

  /// A region that is begun from several stacks gets no callers, since a worker's accesses do not say which.
  Group joinStack(Group group) const;

private:
  using Frames = std::vector<const SourceLocation *>;
  using Region = std::pair<std::string_view, uint32_t>; // a function and a line

  std::map<Region, std::map<std::string, Frames>> callers_;
};

} // namespace memreel::analysis
