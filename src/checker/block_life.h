// Finds the block that a stale pointer was made from, among all that have had its address.
#pragma once

#include "checker/shadow.h"
#include "names/names.h"
#include "scan/heap_notes.h"

namespace memreel::checker {

struct EndedBlock {
  scan::HeapChange allocation;
  std::optional<scan::HeapChange> release;
};

/// With a tag of zero, the last block that held the address before `use`.
std::optional<EndedBlock> findEndedBlock(const names::Names &names, uint32_t process, uint64_t address, Tag tag,
                                         Position use);

} // namespace memreel::checker
