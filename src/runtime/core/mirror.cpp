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

uint64_t *wordsOf(Thread &thread, uint32_t page) {
  return reinterpret_cast<uint64_t *>(thread.mirror() + size_t{page} * kMirrorPageBytes);
}

/// Reading a page that was never written takes no memory.
bool isZero(const uint64_t *page) {
  for (const uint64_t *line = page; line != page + kMirrorPageBytes / 8; line += 8)
    if ((line[0] | line[1] | line[2] | line[3] | line[4] | line[5] | line[6] | line[7]) != 0)
      return false;
  return true;
}

/// The kernel refuses to discard locked pages, and a sandbox may refuse any.
void discardPages(Thread &thread, uint32_t first, uint32_t end) {
  if (first >= end ||
      systemCall(SYS_madvise, wordsOf(thread, first), size_t{end - first} * kMirrorPageBytes, MADV_DONTNEED) == 0)
    return;
  for (uint32_t page = first; page < end; ++page)
    if (!isZero(wordsOf(thread, page)))
      zeroWords(wordsOf(thread, page), kMirrorPageBytes / 8);
}

} // namespace

void logMirrorSum(Thread &thread, AfterSum after) {
  auto *resident = reinterpret_cast<uint8_t *>(thread.scratch);
  const bool knowsResident = systemCall(SYS_mincore, thread.mirror(), kMirrorBytes, resident) == 0;
  uint8_t *pageMap = resident + kPages;
  zeroWords(reinterpret_cast<uint64_t *>(pageMap), format::kMirrorPageMapBytes / 8);

  const unsigned systemPageShift = __builtin_ctz(process.pageBytes / kMirrorPageBytes);
  uint64_t sum = 0;
  uint32_t absentFrom = 0;
  // A page that is absent may be swapped out, and one that has been read is known to be zero.
  const auto discardAbsent = [&](uint32_t end) {
    if (knowsResident)
      discardPages(thread, absentFrom, end);
  };
  for (uint32_t page = 0; page < kPages; ++page) {
    // Most of a mirror is absent, so eight entries are tested at once.
    if (knowsResident && page % (8U << systemPageShift) == 0 && thread.scratch[page >> systemPageShift >> 3] == 0) {
      page += (8U << systemPageShift) - 1;
      continue;
    }
    uint64_t *words = wordsOf(thread, page);
    if (knowsResident ? (resident[page >> systemPageShift] & 1) == 0 : isZero(words))
      continue;
    sum += format::sumMirrorPage(words, page);
    pageMap[page / 8] |= 1U << page % 8;
    if (after == AfterSum::Clear) {
      // Zeroing a page is several times cheaper than faulting it in again.
      zeroWords(words, kMirrorPageBytes / 8);
      discardAbsent(page);
      absentFrom = page + 1;
    }
  }
  if (after == AfterSum::Clear) {
    discardAbsent(kPages);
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
