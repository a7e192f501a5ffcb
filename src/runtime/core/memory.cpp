#include "runtime/core/memory.h"

#include "format/session.h"
#include "runtime/core/system.h"

#include <algorithm>
#include <cerrno>

namespace memreel::runtime {
namespace {

using format::kGranule;

constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
constexpr int kReadWrite = PROT_READ | PROT_WRITE;
constexpr uint32_t kMaxRegions = 4 * format::kMaxLiveStreams;

Region regions[kMaxRegions];
std::atomic<uint32_t> regionCount;

/// What the runtime has to do with one resource limit.
struct Share {
  std::atomic<uint64_t> used;
  std::atomic<uint64_t> addedToSoft;
  std::atomic<uint64_t> addedToHard;
};
Share addressSpace;
Share data;

Share *shareOf(int resource) {
  return resource == RLIMIT_AS ? &addressSpace : resource == RLIMIT_DATA ? &data : nullptr;
}

/// No limit, if the kernel does not say.
rlimit64 currentLimit(int resource) {
  rlimit64 limit;
  limit.rlim_cur = limit.rlim_max = RLIM64_INFINITY;
  systemCall(SYS_prlimit64, 0, resource, nullptr, &limit);
  return limit;
}

/// Raises the soft limit if the hard one lets it. Otherwise the runtime leaves the program at least half.
bool mayTakeAddressSpace(size_t bytes) {
  rlimit64 limit = currentLimit(RLIMIT_AS);
  if (limit.rlim_cur == RLIM64_INFINITY)
    return true;
  const uint64_t added = std::min<uint64_t>({addressSpace.addedToSoft, addressSpace.used + bytes, limit.rlim_cur});
  const uint64_t missing = addressSpace.used + bytes - added;
  const uint64_t programs = limit.rlim_cur - added;
  limit.rlim_cur += missing;
  if (limit.rlim_cur > limit.rlim_max || systemCall(SYS_prlimit64, 0, RLIMIT_AS, &limit, nullptr) != 0)
    return missing <= programs / 2;
  addressSpace.addedToSoft += missing;
  return true;
}

/// Address space that cannot be accessed, and is not locked even after mlockall(MCL_FUTURE).
uint8_t *reserve(size_t bytes, int flags) {
  const long result = systemCall(SYS_mmap, 0, bytes, PROT_NONE, flags, -1, 0);
  if (result != -EAGAIN) {
    if (mappedOrNull(result))
      systemCall(SYS_munlock, result, bytes);
    return mappedOrNull(result);
  }
  // It would pass RLIMIT_MEMLOCK. A small mapping that is unlocked first stays so as it grows.
  uint8_t *seed = mappedOrNull(systemCall(SYS_mmap, 0, kGranule, PROT_NONE, flags, -1, 0));
  if (!seed)
    return nullptr;
  systemCall(SYS_munlock, seed, kGranule);
  uint8_t *grown = mappedOrNull(systemCall(SYS_mremap, seed, kGranule, bytes, MREMAP_MAYMOVE));
  if (!grown)
    systemCall(SYS_munmap, seed, kGranule);
  return grown;
}

uint64_t addUpTo(uint64_t limit, uint64_t bytes, uint64_t ceiling) {
  return limit >= ceiling ? limit : limit + std::min(bytes, ceiling - limit);
}

} // namespace

uint8_t *mapPrivate(size_t bytes, size_t alignment, size_t alignedOffset) {
  bytes = format::roundToGranule(bytes);
  const size_t total = kGranule + bytes + alignment + kGranule;
  if (!mayTakeAddressSpace(total))
    return nullptr;
  // RLIMIT_DATA does not count what is marked as a stack.
  const bool asStack = currentLimit(RLIMIT_DATA).rlim_cur != RLIM64_INFINITY;
  uint8_t *reserved = reserve(total, kAnonymous | (asStack ? MAP_GROWSDOWN : 0));
  if (!reserved)
    return nullptr;
  const auto start = reinterpret_cast<uint64_t>(reserved);
  uint8_t *memory = reserved + kGranule + (alignment ? -(start + kGranule + alignedOffset) % alignment : 0);
  if (systemCall(SYS_mprotect, memory, bytes, kReadWrite) != 0 && !replaceWithPrivate(memory, bytes)) {
    systemCall(SYS_munmap, reserved, total);
    return nullptr;
  }
  systemCall(SYS_madvise, memory, bytes, MADV_DONTDUMP);
  systemCall(SYS_madvise, memory, bytes, MADV_NOHUGEPAGE);
  addressSpace.used += total;
  data.used += asStack ? 0 : bytes;
  if (const uint32_t index = regionCount++; index < kMaxRegions) {
    regions[index].start = start;
    regions[index].end = start + total;
  }
  return memory;
}

bool replaceWithPrivate(void *start, size_t bytes) {
  if (!mappedOrNull(systemCall(SYS_mmap, start, bytes, kReadWrite, kAnonymous | MAP_FIXED, -1, 0)))
    return false;
  systemCall(SYS_munlock, start, bytes);
  return true;
}

void treatAsOwn(void *start, size_t bytes) {
  systemCall(SYS_munlock, start, bytes);
  systemCall(SYS_madvise, start, bytes, MADV_DONTDUMP);
}

Region firstRegionAfter(uint64_t address) {
  Region first{UINT64_MAX, UINT64_MAX};
  for (uint32_t i = 0; i < std::min(regionCount.load(), kMaxRegions); ++i)
    if (regions[i].end > address && regions[i].end < first.end)
      first = {regions[i].start, regions[i].end};
  return first;
}

rlimit64 programViewOfLimit(int resource, rlimit64 actual) {
  const auto without = [](uint64_t limit, uint64_t added) {
    return limit == RLIM64_INFINITY ? limit : limit - std::min(limit, added);
  };
  const Share *share = shareOf(resource);
  if (!share)
    return actual;
  return {without(actual.rlim_cur, share->addedToSoft), without(actual.rlim_max, share->addedToHard)};
}

rlimit64 limitWithOwnShare(int resource, rlimit64 wanted) {
  const Share *share = shareOf(resource);
  if (!share || wanted.rlim_cur > wanted.rlim_max)
    return wanted;
  const uint64_t hard = addUpTo(wanted.rlim_max, share->used, currentLimit(resource).rlim_max);
  return {addUpTo(wanted.rlim_cur, share->used, hard), hard};
}

void noteLimitSet(int resource, rlimit64 wanted, rlimit64 actual) {
  if (Share *share = shareOf(resource)) {
    share->addedToSoft = actual.rlim_cur - wanted.rlim_cur;
    share->addedToHard = actual.rlim_max - wanted.rlim_max;
  }
}

} // namespace memreel::runtime
