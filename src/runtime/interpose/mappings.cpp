// mmap and its kin.
#include "runtime/interpose/allocator_entry.h"
#include "runtime/interpose/next.h"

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

} // namespace

MEMREEL_EXPORT void *MEMREEL_WRAPPER(mmap)(void *at, size_t size, int protection, int flags, int file,
                                           off_t offset) noexcept {
  AllocatorCall call(isTheProgramsCall());
  return mapped(call, MEMREEL_NEXT(mmap)(at, size, protection, flags, file, offset), size);
}

MEMREEL_EXPORT void *MEMREEL_WRAPPER(mmap64)(void *at, size_t size, int protection, int flags, int file,
                                             off64_t offset) noexcept {
  AllocatorCall call(isTheProgramsCall());
  return mapped(call, MEMREEL_NEXT(mmap)(at, size, protection, flags, file, offset), size);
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
  return mapped(call, start, size, isResize);
}

} // namespace memreel::runtime
