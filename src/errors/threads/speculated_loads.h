// The optimiser may make a load that the source makes only under a condition, and ignore its value otherwise. Such a
// load can race in a correct program. The pass runs after the optimiser, so they are recognised in the recipes.
#pragma once

#include "memreel/trace.h"

namespace memreel::errors {

/// By the id of each site in the functions that ran: whether it is a load that the source may not make.
std::vector<bool> findSpeculatedLoads(const Trace &trace);

} // namespace memreel::errors
