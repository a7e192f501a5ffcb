// Finds the heap blocks that no root reaches.
//
// A root is any word outside the program's own blocks, the registers of functions that are still running, and whatever
// untraced code may have kept. A word reaches a block by its provenance or by its value, so pointers into the middle of
// a block count, and so do those with flags in their top 16 bits.
#pragma once

#include "checker/reporter.h"

namespace memreel::checker {

/// Gives the blocks that no other leaked block points to, and one of each cycle, in the order of their allocation.
std::vector<Leak> findLeaks(CheckedProcess &process, std::span<const Tag> inRegisters);

} // namespace memreel::checker
