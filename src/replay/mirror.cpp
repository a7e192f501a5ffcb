#include "replay/mirror.h"

#include "format/log.h"
#include "memreel/trace.h"

#include <sys/mman.h>

namespace memreel::replay {
namespace {

constexpr size_t kHugePage = 2U << 20;
constexpr size_t kMappedBytes = format::kMirrorBytes + kHugePage;

} // namespace

Mirror::Mirror(bool inHugePages)
    : mapping_(
          mmap(nullptr, kMappedBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
  if (mapping_ == MAP_FAILED)
    throw Error("cannot reserve 68 MiB of address space for a thread's replay; raise `ulimit -v`");
  bytes_ = reinterpret_cast<uint8_t *>((reinterpret_cast<uintptr_t>(mapping_) + kHugePage - 1) & ~(kHugePage - 1));
  madvise(bytes_, format::kMirrorBytes, inHugePages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

Mirror::~Mirror() { munmap(mapping_, kMappedBytes); }

uint64_t Mirror::sum(const uint8_t *pageMap) const {
  uint64_t total = 0;
  for (size_t byte = 0; byte < format::kMirrorPageMapBytes; ++byte)
    for (size_t page = 8 * byte, bits = pageMap[byte]; bits != 0; ++page, bits >>= 1)
      if (bits & 1)
        total +=
            format::sumMirrorPage(reinterpret_cast<const uint64_t *>(bytes_ + page * format::kMirrorPageBytes), page);
  return total;
}

} // namespace memreel::replay
