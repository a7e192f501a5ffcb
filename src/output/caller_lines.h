// The "from ..." lines of a call stack, with recursion folded.
#pragma once

#include "memreel/trace.h"

namespace memreel::output {

/// A line for each frame but the innermost. In a deep stack, each recursion takes a few lines, so that the call that
/// began it stays in sight.
std::string callerLines(const CallStack &stack, std::string_view indent);

} // namespace memreel::output
