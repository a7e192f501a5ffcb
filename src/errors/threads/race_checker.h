// Finds data races and lock-order cycles.
//
// One pass over the trace feeds scan::HappensBefore, and checks each access against the AccessHistory of its bytes.
// That keeps no positions or stacks, so a second pass (race_details.h) fetches them, and only if there was a race.
// Processes with one thread are not replayed at all.
#pragma once

#include "errors/error.h"
#include "names/names.h"

namespace memreel::errors {

void checkThreads(const names::Names &names, const CheckOptions &options, Collector &collector);

} // namespace memreel::errors
