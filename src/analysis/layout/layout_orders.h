// Proposes orders for a struct's fields. Which is best is left to simulation.
#pragma once

#include "analysis/layout/layout_sample.h"

namespace memreel::analysis {

/// From the accesses to each slot, and from what the sample shows to be used together. They differ from each other and
/// from the struct as it is, and none is larger.
std::vector<Arrangement> proposeOrders(const StructMap &map, const StructRules &rules,
                                       const std::vector<uint64_t> &accesses, const LayoutSample &sample,
                                       const StructMaps &maps, uint32_t lineBytes);

} // namespace memreel::analysis
