#include "runtime/shared_mappings.h"

#include "runtime/core/definitions.h"
#include "runtime/core/proc_lines.h"
#include "runtime/core/registry.h"
#include "support/hash.h"

#include <algorithm>
#include <sys/stat.h>

namespace memreel::runtime {
namespace {

struct Mapping {
  uint64_t address;
  uint64_t size;
  uint64_t object;
  uint64_t offset;
};

/// The latest, since mremap and shmdt are not told what they work on. The ProcessLock guards them.
constexpr uint64_t kRemembered = 1024;
Mapping remembered[kRemembered];
uint64_t mappingCount;

enum class Backing : uint8_t { Anonymous, File, Segment };

uint64_t objectOf(Backing backing, std::initializer_list<uint64_t> identity) {
  auto hash = static_cast<uint64_t>(backing);
  for (const uint64_t part : identity) {
    hash = (hash ^ hash >> 32) * support::kHashMultiplier + part;
    hash = (hash ^ hash >> 29) * support::kHashMultiplier;
  }
  return hash;
}

uint64_t newAnonymousObject() { return objectOf(Backing::Anonymous, {process.id, mappingCount}); }

/// A deleted file's number is given to another, so its time of birth counts too. Each mapping of a device, such as
/// /dev/zero, is taken for a new object, as is one of a file that a sandbox keeps the runtime from looking at.
uint64_t objectOfFile(int file) {
  struct statx status;
  if (systemCall(SYS_statx, file, "", AT_EMPTY_PATH, STATX_TYPE | STATX_INO | STATX_BTIME, &status) != 0 ||
      S_ISCHR(status.stx_mode))
    return newAnonymousObject();
  return objectOf(Backing::File, {status.stx_dev_major, status.stx_dev_minor, status.stx_ino,
                                  static_cast<uint64_t>(status.stx_btime.tv_sec), status.stx_btime.tv_nsec});
}

void add(Thread &thread, const void *start, uint64_t size, uint64_t object, uint64_t offset) {
  const auto address = reinterpret_cast<uint64_t>(start);
  size = (size + process.pageBytes - 1) & -uint64_t{process.pageBytes};
  remembered[mappingCount++ % kRemembered] = {address, size, object, offset};
  const format::StreamSlot &slot = thread.slot();
  define(thread, format::DefinitionKind::SharedMapping,
         format::SharedMappingDefinition{process.id, slot.stream, slot.progress, thread.stamp(), address, size, object,
                                         offset});
}

/// It may have been unmapped since.
const Mapping *latestAt(const void *inside) {
  for (uint64_t age = 1; age <= std::min(mappingCount, kRemembered); ++age)
    if (const Mapping &mapping = remembered[(mappingCount - age) % kRemembered];
        reinterpret_cast<uint64_t>(inside) - mapping.address < mapping.size)
      return &mapping;
  return nullptr;
}

bool isShared(const void *inside) {
  const auto address = reinterpret_cast<uint64_t>(inside);
  bool shared = false;
  forEachLine("/proc/self/maps", [&](const char *line) {
    const uint64_t start = takeNumber(line, 16);
    const uint64_t end = takeNumber(line, 16);
    shared |= address >= start && address < end && line[3] == 's';
  });
  return shared;
}

} // namespace

void noteSharedMapping(Thread &thread, const void *start, size_t size, int flags, int file, uint64_t offset) {
  if (!(flags & MAP_SHARED))
    return;
  const ProcessLock lock;
  if (flags & MAP_ANONYMOUS)
    add(thread, start, size, newAnonymousObject(), 0);
  else
    add(thread, start, size, objectOfFile(file), offset);
}

void noteRemapping(Thread &thread, const void *old, const void *start, size_t size) {
  const ProcessLock lock;
  if (const Mapping *mapping = latestAt(old); mapping && isShared(start))
    add(thread, start, size, mapping->object, mapping->offset + (reinterpret_cast<uint64_t>(old) - mapping->address));
}

void noteAttachedSegment(Thread &thread, const void *start, size_t size, int segment) {
  const ProcessLock lock;
  add(thread, start, size, objectOf(Backing::Segment, {static_cast<uint64_t>(segment)}), 0);
}

size_t sizeOfSharedMapping(const void *start) {
  const ProcessLock lock;
  const Mapping *mapping = latestAt(start);
  return mapping ? mapping->size : 0;
}

} // namespace memreel::runtime
