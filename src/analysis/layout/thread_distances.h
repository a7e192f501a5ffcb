// Keeps a new order of fields from causing false sharing.
#pragma once

#include "analysis/layout/layout_counts.h"

namespace memreel::analysis {

/// Whether the arrangement makes it likelier that a field which one thread writes shares a cache line with one that
/// another thread uses, in the same instance or in the next of an array.
bool bringsThreadsTogether(const StructMap &map, const std::vector<SlotCounts> &counts, const Arrangement &arrangement,
                           uint32_t lineBytes);

} // namespace memreel::analysis
