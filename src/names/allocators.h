// Names heap blocks past allocating functions that only the user knows of, for `--alloc-fn`.
#pragma once

#include "names/names.h"

namespace memreel::names {

/// A block that would be named after a line in a function that fits one of the globs gets its name from the first
/// caller that fits none. Finding those callers takes a replay. Call this before `names` has named any block.
void lookPastAllocators(const Names &names, const std::vector<std::string> &globs, unsigned jobs);

} // namespace memreel::names
