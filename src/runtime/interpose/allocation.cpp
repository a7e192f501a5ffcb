// The malloc family and mappings. The C++ library's new and delete come through here too.
#include "runtime/heap_notes.h"
#include "runtime/interpose/next.h"

#include <algorithm>
#include <cstdarg>

namespace memreel::runtime {
namespace {

using format::HeapAction;

void *allocated(AllocatorCall &call, void *block, size_t size) {
  if (block)
    call.allocated(HeapAction::Allocate, block, size);
  return block;
}

void *mapped(AllocatorCall &call, void *start, size_t size) {
  if (start != MAP_FAILED)
    call.allocated(HeapAction::Map, start, size);
  return start;
}

size_t wholePages(size_t size) { return (size + process.pageBytes - 1) & -size_t{process.pageBytes}; }

} // namespace

MEMREEL_EXPORT void *MEMREEL_WRAPPER(malloc)(size_t size) noexcept {
  AllocatorCall call;
  return allocated(call, MEMREEL_NEXT(malloc)(size), size);
}

MEMREEL_EXPORT void *MEMREEL_WRAPPER(calloc)(size_t count, size_t size) noexcept {
  AllocatorCall call;
  return allocated(call, MEMREEL_NEXT(calloc)(count, size), count * size);
}

MEMREEL_EXPORT void *MEMREEL_WRAPPER(aligned_alloc)(size_t alignment, size_t size) noexcept {
  AllocatorCall call;
  return allocated(call, MEMREEL_NEXT(aligned_alloc)(alignment, size), size);
}

MEMREEL_EXPORT void *MEMREEL_WRAPPER(memalign)(size_t alignment, size_t size) noexcept {
  AllocatorCall call;
  return allocated(call, MEMREEL_NEXT(memalign)(alignment, size), size);
}

MEMREEL_EXPORT void *MEMREEL_WRAPPER(valloc)(size_t size) noexcept {
  AllocatorCall call;
  return allocated(call, MEMREEL_NEXT(valloc)(size), size);
}

MEMREEL_EXPORT void *MEMREEL_WRAPPER(pvalloc)(size_t size) noexcept {
  AllocatorCall call;
  return allocated(call, MEMREEL_NEXT(pvalloc)(size), wholePages(size));
}

MEMREEL_EXPORT int MEMREEL_WRAPPER(posix_memalign)(void **block, size_t alignment, size_t size) noexcept {
  AllocatorCall call;
  const int error = MEMREEL_NEXT(posix_memalign)(block, alignment, size);
  if (error == 0)
    allocated(call, *block, size);
  return error;
}

MEMREEL_EXPORT void MEMREEL_WRAPPER(free)(void *block) noexcept {
  if (!block)
    return;
  // Noted first, so that the trace shows a release that the allocator dies of.
  AllocatorCall call;
  call.mayRelease(block);
  call.released(HeapAction::Release, block);
  MEMREEL_NEXT(free)(block);
}

MEMREEL_EXPORT void *MEMREEL_WRAPPER(realloc)(void *old, size_t size) noexcept {
  AllocatorCall call;
  if (!call.thread())
    return MEMREEL_NEXT(realloc)(old, size);
  const size_t kept = old ? std::min(usableSizeOf(old), size) : 0;
  if (old)
    call.mayRelease(old);
  void *block = MEMREEL_NEXT(realloc)(old, size);
  if (old && (block || size == 0))
    call.released(HeapAction::Release, old);
  call.thread()->reallocMoved = block && block != old ? kept : 0;
  return allocated(call, block, size);
}

MEMREEL_EXPORT void *MEMREEL_WRAPPER(mmap)(void *at, size_t size, int protection, int flags, int file,
                                           off_t offset) noexcept {
  AllocatorCall call;
  return mapped(call, MEMREEL_NEXT(mmap)(at, size, protection, flags, file, offset), size);
}

MEMREEL_EXPORT void *MEMREEL_WRAPPER(mmap64)(void *at, size_t size, int protection, int flags, int file,
                                             off64_t offset) noexcept {
  AllocatorCall call;
  return mapped(call, MEMREEL_NEXT(mmap)(at, size, protection, flags, file, offset), size);
}

MEMREEL_EXPORT int MEMREEL_WRAPPER(munmap)(void *start, size_t size) noexcept {
  AllocatorCall call;
  call.mayRelease(start);
  const int result = MEMREEL_NEXT(munmap)(start, size);
  if (result == 0)
    call.released(HeapAction::Unmap, start, wholePages(size));
  return result;
}

MEMREEL_EXPORT void *MEMREEL_WRAPPER(mremap)(void *old, size_t oldSize, size_t size, int flags, ...) noexcept {
  va_list rest;
  va_start(rest, flags);
  void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : nullptr;
  va_end(rest);
  AllocatorCall call;
  call.mayRelease(old);
  void *start = MEMREEL_NEXT(mremap)(old, oldSize, size, flags, wanted);
  if (start != MAP_FAILED && oldSize > 0 && !(flags & MREMAP_DONTUNMAP))
    call.released(HeapAction::Unmap, old, wholePages(oldSize));
  return mapped(call, start, size);
}

} // namespace memreel::runtime
