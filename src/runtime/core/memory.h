// The runtime's own memory. Each region lies between guard pages, so that no overflow of the program's runs into it,
// and stays out of core dumps, out of mlockall and, as far as can be, out of the program's limits. None is ever
// unmapped.
#pragma once

#include <cstddef>
#include <cstdint>
#include <sys/resource.h>

namespace memreel::runtime {

/// Zeroed memory that costs nothing until it is touched, or null. The byte at `alignedOffset` is aligned as asked.
uint8_t *mapPrivate(size_t bytes, size_t alignment = 0, size_t alignedOffset = 0);

/// Puts fresh private memory in the place of a part of a region.
bool replaceWithPrivate(void *start, size_t bytes);

/// Keeps a shared mapping within a region out of core dumps and locks too.
void treatAsOwn(void *start, size_t bytes);

struct Region {
  uint64_t start;
  uint64_t end;
};
/// The lowest region that ends above `address`, guard pages included. Both bounds are the highest address if none does.
Region firstRegionAfter(uint64_t address);

// The runtime raises RLIMIT_AS and RLIMIT_DATA by what it takes of them, and the program sees them without that.

/// What the program should see, given what the kernel has.
rlimit64 programViewOfLimit(int resource, rlimit64 actual);
/// What the kernel should get, given what the program wants.
rlimit64 limitWithOwnShare(int resource, rlimit64 wanted);
void noteLimitSet(int resource, rlimit64 wanted, rlimit64 actual);

} // namespace memreel::runtime
