// Finds the writes that may have broken the heap or the stack. The allocator's records, a canary and a return address
// all lie outside every live variable and block, so one scan lists the writes to such bytes. Many of those are sound,
// such as writes to the C library's own data; MisuseFinder tells them apart by their pointers' provenance.
#pragma once

#include "names/names.h"
#include "query/memory/memory.h"

namespace memreel::query {

/// The latest run of neighbouring writes, by one site of the code, to bytes that no live object owns.
struct StrayWrites {
  Instant first;
  uint64_t firstAddress = 0; // of the first such byte of the first write
  uint64_t lowest = 0;
  uint64_t highest = 0; // the last byte that the run reached
};

/// Those in a process's memory before an instant, the latest first.
std::vector<StrayWrites> findStrayWrites(const names::Names &names, Memory &memory, uint32_t process, Instant before);

} // namespace memreel::query
