// What a batch asks of a cache: its accesses, and also the writes to locks and the prefetches among its events.
#pragma once

#include "analysis/analysis.h"
#include "scan/machine_traffic.h"

namespace memreel::analysis {

/// Calls `look` with runs of touches that go through the caches, and `stream` with each store that goes past them.
template <class Look, class Stream>
void forEachCacheAccess(const Batch &batch, const Look &look, const Stream &stream) {
  size_t done = 0;
  const auto lookUpTo = [&](size_t end) {
    if (done < end)
      look(batch.touches.subspan(done, end - done));
    done = std::max(done, end);
  };
  for (const Event &event : batch.events) {
    const auto *write = std::get_if<LibraryWrite>(&event.what);
    const auto *hint = std::get_if<CacheHint>(&event.what);
    if (!hint && !(write && write->isOfLock))
      continue;
    lookUpTo(event.touchesBefore);
    Touch touch = hint ? hint->touch : write->touch;
    touch.size = std::min<uint16_t>(touch.size, scan::kLockWordBytes);
    if (hint && hint->kind == CacheHint::Streaming)
      stream(batch.touches[done++]);
    else
      look(std::span<const Touch>(&touch, 1));
  }
  lookUpTo(batch.touches.size());
}

/// Streaming stores are combined, so the one that covers the start of a line stands for the line's write to memory.
inline uint64_t linesStartedBy(const Touch &touch, uint32_t lineBytes) {
  return (touch.address + touch.size - 1) / lineBytes - (touch.address - 1) / lineBytes;
}

} // namespace memreel::analysis
