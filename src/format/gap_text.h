// Says in words what a trace lacks. The recorder warns with the same sentence that readers give later.
#pragma once

#include "format/definitions.h"

#include <string>

namespace memreel::format {

/// One sentence, with the next step where there is one. `program` is the definition's trailing path.
std::string describeGap(const GapDefinition &gap, std::string_view program);

} // namespace memreel::format
