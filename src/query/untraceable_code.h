// Finds the code that may have touched memory unseen, such as inline assembly, so that answers can warn of it.
#pragma once

#include "memreel/trace.h"

namespace memreel::query {

/// The part of Trace::untracedCode that lies in functions which ran, and that can reach the program's own data.
std::vector<UntracedCode> untraceableCodeThatRan(const Trace &trace);

} // namespace memreel::query
