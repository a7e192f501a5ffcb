// The functions behind <memreel/memreel.h>.
#include "runtime/core/definitions.h"
#include "runtime/core/fork.h"
#include "runtime/heap_notes.h"

#include <cstring>

namespace memreel::runtime {
namespace {

constexpr size_t kMaxMarkBytes = 1024;

/// The caller polls as its call returns, so for it the change is exact.
void setPaused(bool paused) {
  if (!hasSession())
    return;
  noticeFork();
  if (process.paused.exchange(paused) != paused)
    pollAllThreads();
  else if (threadHasStarted())
    runningThread().slot().pollAt = 0;
}

} // namespace

MEMREEL_EXPORT void __memreel_start() { setPaused(false); }

MEMREEL_EXPORT void __memreel_stop() { setPaused(true); }

MEMREEL_EXPORT void __memreel_mark(const char *name) {
  if (Thread *thread = recordedThread()) {
    const size_t bytes = name ? strnlen(name, kMaxMarkBytes) : 0;
    define(*thread, format::DefinitionKind::Mark,
           format::MarkDefinition{thread->slot().stream, 0, thread->slot().progress}, name, bytes);
  }
}

MEMREEL_EXPORT void __memreel_pool_allocated(const void *block, size_t size) {
  if (block)
    AllocatorCall().allocated({format::HeapAction::PoolAllocate}, block, size);
}

MEMREEL_EXPORT void __memreel_pool_released(const void *block) {
  if (!block)
    return;
  AllocatorCall call;
  call.mayRelease(block);
  call.released({format::HeapAction::PoolRelease}, block);
}

} // namespace memreel::runtime
