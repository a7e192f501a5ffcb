#include "runtime/core/mirror.h"

#include "runtime/core/process.h"
#include "runtime/core/stream.h"

namespace memreel::runtime {
namespace {

using format::kMirrorBytes;
using format::kMirrorPageBytes;

constexpr uint32_t kPages = kMirrorBytes / kMirrorPageBytes;
static_assert(kPages + format::kMirrorPageMapBytes <= sizeof(Thread::scratch));

void zeroWords(uint64_t *words, size_t count) {
#if defined(__x86_64__)
  asm volatile("rep stosq" : "+D"(words), "+c"(count) : "a"(0ULL) : "memory");
#else
  __builtin_memset(words, 0, count * sizeof *words);
#endif
}

void discardPages(Thread &thread, uint32_t first, uint32_t end) {
  if (first < end)
    systemCall(SYS_madvise, thread.mirror() + size_t{first} * kMirrorPageBytes, size_t{end - first} * kMirrorPageBytes,
               MADV_DONTNEED);
}

} // namespace

void logMirrorSum(Thread &thread, AfterSum after) {
  auto *resident = reinterpret_cast<uint8_t *>(thread.scratch);
  if (systemCall(SYS_mincore, thread.mirror(), kMirrorBytes, resident) != 0)
    return;
  uint8_t *pageMap = resident + kPages;
  zeroWords(reinterpret_cast<uint64_t *>(pageMap), format::kMirrorPageMapBytes / 8);

  const unsigned systemPageShift = __builtin_ctz(process.pageBytes / kMirrorPageBytes);
  uint64_t sum = 0;
  uint32_t absentFrom = 0;
  for (uint32_t page = 0; page < kPages; ++page) {
    if ((resident[page >> systemPageShift] & 1) == 0)
      continue;
    auto *words = reinterpret_cast<uint64_t *>(thread.mirror() + size_t{page} * kMirrorPageBytes);
    sum += format::sumMirrorPage(words, page);
    pageMap[page / 8] |= 1U << page % 8;
    if (after == AfterSum::Clear) {
      // Zeroing a page is several times cheaper than faulting it in again. One that is absent may be swapped out.
      zeroWords(words, kMirrorPageBytes / 8);
      discardPages(thread, absentFrom, page);
      absentFrom = page + 1;
    }
  }
  if (after == AfterSum::Clear) {
    discardPages(thread, absentFrom, kPages);
    thread.mirrorIsDirty = false;
  }

  // The key comes last: readers check this event even if the thread was killed just after it.
  constexpr size_t kBytes = 12 + format::kMirrorPageMapBytes;
  format::StreamSlot &slot = thread.slot();
  makeRoom(thread, slot.progress, sizeof(uint32_t) + kBytes);
  uint8_t *payload = put<uint32_t>(reinterpret_cast<uint8_t *>(slot.payloadCursor), kBytes);
  copyBytes(put(put(payload, sum), slot.missSum), pageMap, format::kMirrorPageMapBytes);
  logEvent(thread, format::EventCode::MirrorSum, kBytes);
}

void discardMirror(Thread &thread) {
  if (thread.hasHugePages)
    systemCall(SYS_madvise, thread.mirror(), kMirrorBytes, MADV_NOHUGEPAGE);
  thread.hasHugePages = false;
  discardPages(thread, 0, kPages);
}

void useHugePages(Thread &thread) {
  thread.hasHugePages = true;
  systemCall(SYS_madvise, thread.mirror(), kMirrorBytes, MADV_HUGEPAGE);
}

} // namespace memreel::runtime
