// Looks past the standard library to the line that a user wrote.
#pragma once

#include "memreel/trace.h"

namespace memreel::query {

/// Whether it lies in a header of the system, the compiler or a standard library.
bool isInSystemHeader(const SourceLocation &location);
/// The first of `location` and the calls that it was inlined at that is in no system header, or null.
const SourceLocation *ownLine(const SourceLocation *location);
/// The same for the calls of a path, from the innermost.
const SourceLocation *ownLine(const CallPath *path);

} // namespace memreel::query
