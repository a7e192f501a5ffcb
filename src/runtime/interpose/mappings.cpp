// mmap and its kin.
#include "runtime/interpose/allocator_entry.h"
#include "runtime/interpose/next.h"
#include "runtime/shared_mappings.h"

#include <cstdarg>

namespace memreel::runtime {
namespace {

using format::HeapAction;

/// What an allocator's operator new maps is its own business, like what its malloc maps.
bool isTheProgramsCall() { return !operatorCall.isRunning || !operatorCall.isInControl(runningThread()); }

void *mapped(AllocatorCall &call, void *start, size_t size, bool isResize = false) {
  if (start != MAP_FAILED)
    call.allocated({.action = HeapAction::Map, .isResize = isResize}, start, size);
  return start;
}

[[gnu::always_inline]] inline void *map(void *at, size_t size, int protection, int flags, int file, off64_t offset) {
  AllocatorCall call(isTheProgramsCall());
  void *start = mapped(call, MEMREEL_NEXT(mmap)(at, size, protection, flags, file, offset), size);
  if (call.thread() && start != MAP_FAILED)
    noteSharedMapping(*call.thread(), start, size, flags, file, offset);
  return start;
}

} // namespace

MEMREEL_EXPORT void *MEMREEL_WRAPPER(mmap)(void *at, size_t size, int protection, int flags, int file,
                                           off_t offset) noexcept {
  return map(at, size, protection, flags, file, offset);
}

MEMREEL_EXPORT void *MEMREEL_WRAPPER(mmap64)(void *at, size_t size, int protection, int flags, int file,
                                             off64_t offset) noexcept {
  return map(at, size, protection, flags, file, offset);
}

MEMREEL_EXPORT int MEMREEL_WRAPPER(munmap)(void *start, size_t size) noexcept {
  AllocatorCall call(isTheProgramsCall());
  call.mayRelease(start);
  const int result = MEMREEL_NEXT(munmap)(start, size);
  if (result == 0)
    call.released({HeapAction::Unmap}, start, wholePages(size));
  return result;
}

MEMREEL_EXPORT void *MEMREEL_WRAPPER(mremap)(void *old, size_t oldSize, size_t size, int flags, ...) noexcept {
  va_list rest;
  va_start(rest, flags);
  void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : nullptr;
  va_end(rest);
  AllocatorCall call(isTheProgramsCall());
  call.mayRelease(old);
  void *start = MEMREEL_NEXT(mremap)(old, oldSize, size, flags, wanted);
  const bool isResize = start != MAP_FAILED && oldSize > 0 && !(flags & MREMAP_DONTUNMAP);
  if (isResize)
    call.released({.action = HeapAction::Unmap, .isResize = true}, old, wholePages(oldSize));
  if (mapped(call, start, size, isResize) != MAP_FAILED && call.thread())
    noteRemapping(*call.thread(), old, start, size);
  return start;
}

MEMREEL_EXPORT void *MEMREEL_WRAPPER(shmat)(int segment, const void *at, int flags) noexcept {
  AllocatorCall call;
  void *start = MEMREEL_NEXT(shmat)(segment, at, flags);
  shmid_ds status;
  if (call.thread() && start != MAP_FAILED && systemCall(SYS_shmctl, segment, IPC_STAT, &status) == 0)
    noteAttachedSegment(*call.thread(), mapped(call, start, status.shm_segsz), status.shm_segsz, segment);
  return start;
}

MEMREEL_EXPORT int MEMREEL_WRAPPER(shmdt)(const void *start) noexcept {
  AllocatorCall call;
  const size_t size = call.thread() ? sizeOfSharedMapping(start) : 0;
  call.mayRelease(start);
  const int result = MEMREEL_NEXT(shmdt)(start);
  if (result == 0 && size != 0)
    call.released({HeapAction::Unmap}, start, size);
  return result;
}

} // namespace memreel::runtime
