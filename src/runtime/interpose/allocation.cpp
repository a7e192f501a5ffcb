// The malloc family. Each function has up to three parts: an entry, which jumps straight to the allocator unless the
// program is being recorded; the same for an allocator inside the executable (see toolchain/compiler/own_allocator.h);
// and the function in namespace `noting` that both lead to.
#include "format/allocator_functions.h"
#include "runtime/interpose/allocator_entry.h"
#include "runtime/interpose/next.h"

#include <algorithm>

namespace memreel::runtime {

constinit std::atomic<bool> allocatorIsUnrecorded{false};
constinit thread_local OperatorCall operatorCall;

/// For the stubs in own-allocator.o.
extern "C" [[gnu::visibility("default")]] const std::atomic<bool> *const __memreel_allocator_is_unrecorded =
    &allocatorIsUnrecorded;

namespace {

using format::HeapAction;
using format::HeapFamily;

HeapFamily familyOf(Thread &thread, bool releases, uint64_t size) {
  OperatorCall &outer = operatorCall;
  if (!outer.isRunning)
    return HeapFamily::Malloc;
  if (!outer.awaitsMalloc || outer.releases != releases || size < outer.size || !outer.isInControl(thread))
    return HeapFamily::Unknown;
  outer.awaitsMalloc = false;
  return outer.family;
}

template <class Block>
Block *allocated(AllocatorCall &call, Block *block, size_t size,
                 format::HeapOperation operation = {HeapAction::Allocate}) {
  if (!block || !call.thread())
    return block;
  operation.family = familyOf(*call.thread(), false, size);
  if (OperatorCall &outer = operatorCall; outer.isRunning) {
    outer.lowest = std::min(outer.lowest, reinterpret_cast<uint64_t>(block));
    outer.highest = std::max(outer.highest, reinterpret_cast<uint64_t>(block) + size);
  }
  call.allocated(operation, block, size);
  return block;
}

template <class Reallocate>
[[gnu::always_inline]] inline void *resize(void *old, size_t size, Reallocate reallocate) {
  AllocatorCall call;
  if (!call.thread())
    return reallocate();
  const size_t kept = old ? std::min(usableSizeOf(old), size) : 0;
  if (old)
    call.mayRelease(old);
  void *block = reallocate();
  const bool isResize = old && block;
  if (old && (block || size == 0))
    call.released({.action = HeapAction::Release, .family = HeapFamily::Malloc, .isResize = isResize}, old);
  call.thread()->reallocMoved = block && block != old ? kept : 0;
  return allocated(call, block, size, {.action = HeapAction::Allocate, .isResize = isResize});
}

/// `isHidden` says that the function is the one behind the runtime, and not the executable's.
bool leavesNotingToMalloc(bool isHidden) { return isHidden && hidesLibcMalloc(); }

// These are inlined, so that an AllocatorCall sees the program's return address.
#pragma clang attribute push(__attribute__((always_inline)), apply_to = function)
namespace noting {

inline void *malloc(auto next, size_t size) {
  AllocatorCall call;
  return allocated(call, next(size), size);
}

inline void *calloc(auto next, size_t count, size_t size) {
  AllocatorCall call;
  return allocated(call, next(count, size), count * size, {.action = HeapAction::Allocate, .isZeroed = true});
}

inline void *memalign(auto next, size_t alignment, size_t size) {
  AllocatorCall call;
  return allocated(call, next(alignment, size), size);
}

inline void *aligned_alloc(auto next, size_t alignment, size_t size) { return memalign(next, alignment, size); }

inline void *valloc(auto next, size_t size) { return malloc(next, size); }

inline void *pvalloc(auto next, size_t size) {
  AllocatorCall call;
  return allocated(call, next(size), wholePages(size));
}

inline int posix_memalign(auto next, void **block, size_t alignment, size_t size) {
  AllocatorCall call;
  const int error = next(block, alignment, size);
  if (error == 0)
    allocated(call, *block, size);
  return error;
}

inline void free(auto next, void *block) {
  if (!block)
    return next(block);
  // Noted first, so that the trace shows a release that the allocator dies of.
  AllocatorCall call;
  if (call.thread()) {
    call.mayRelease(block);
    call.released({HeapAction::Release, familyOf(*call.thread(), true, 0)}, block);
  }
  next(block);
}

inline void *realloc(auto next, void *old, size_t size) {
  return resize(old, size, [&] { return next(old, size); });
}

// The C library builds the next three on malloc and realloc, which do the noting. Other allocators have their own.

inline void *reallocarray(auto next, void *old, size_t count, size_t size) {
  size_t bytes = 0;
  if (leavesNotingToMalloc(next == MEMREEL_NEXT(reallocarray)) || __builtin_mul_overflow(count, size, &bytes))
    return next(old, count, size);
  return resize(old, bytes, [&] { return next(old, count, size); });
}

inline char *strdup(auto next, const char *text) {
  if (leavesNotingToMalloc(next == MEMREEL_NEXT(strdup)))
    return next(text);
  AllocatorCall call;
  char *copy = next(text);
  return allocated(call, copy, copy ? strlen(copy) + 1 : 0);
}

inline char *strndup(auto next, const char *text, size_t limit) {
  if (leavesNotingToMalloc(next == MEMREEL_NEXT(strndup)))
    return next(text, limit);
  AllocatorCall call;
  char *copy = next(text, limit);
  return allocated(call, copy, copy ? strlen(copy) + 1 : 0);
}

} // namespace noting
#pragma clang attribute pop

void learnWhetherRecorded() {
  findHiddenFunctions();
  if (!hasSession() && process.attached)
    allocatorIsUnrecorded.store(true, std::memory_order_release);
}

} // namespace

// The slow part is apart, so that the entry needs no stack frame.
#define MEMREEL_ENTRY(entry, next, name, Result, parameters, ...)                                                      \
  [[gnu::noinline]] static Result entry##Slowly parameters noexcept {                                                  \
    learnWhetherRecorded();                                                                                            \
    return noting::name(next, __VA_ARGS__);                                                                            \
  }                                                                                                                    \
  MEMREEL_EXPORT Result entry parameters noexcept {                                                                    \
    if (allocatorIsUnrecorded.load(std::memory_order_acquire)) [[likely]]                                              \
      return next(__VA_ARGS__);                                                                                        \
    return entry##Slowly(__VA_ARGS__);                                                                                 \
  }

#if defined(MEMREEL_STATIC_RUNTIME)
#define MEMREEL_ENTRIES(name, ...) MEMREEL_ENTRY(__wrap_##name, __real_##name, name, __VA_ARGS__)
#else
#define MEMREEL_ENTRIES(name, ...)                                                                                     \
  MEMREEL_EXPORT __attribute__((weak)) decltype(::name) __memreel_own_##name;                                          \
  MEMREEL_ENTRY(name, foundFunctions.next_##name, name, __VA_ARGS__)                                                   \
  MEMREEL_ENTRY(__memreel_hook_##name, __memreel_own_##name, name, __VA_ARGS__)
#endif

MEMREEL_ALLOCATOR_FUNCTIONS(MEMREEL_ENTRIES)

} // namespace memreel::runtime
