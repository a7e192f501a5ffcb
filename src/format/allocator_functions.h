// The functions that an allocator library may replace. The runtime stands in front of each, and the compiler wrappers
// look for them in a program. Each list calls a macro for every entry.
#pragma once

// FUNCTION(name, result, parameters, arguments...)
#define MEMREEL_ALLOCATOR_FUNCTIONS(FUNCTION)                                                                          \
  FUNCTION(malloc, void *, (size_t size), size)                                                                        \
  FUNCTION(calloc, void *, (size_t count, size_t size), count, size)                                                   \
  FUNCTION(realloc, void *, (void *old, size_t size), old, size)                                                       \
  FUNCTION(free, void, (void *block), block)                                                                           \
  FUNCTION(aligned_alloc, void *, (size_t alignment, size_t size), alignment, size)                                    \
  FUNCTION(memalign, void *, (size_t alignment, size_t size), alignment, size)                                         \
  FUNCTION(posix_memalign, int, (void **block, size_t alignment, size_t size), block, alignment, size)                 \
  FUNCTION(valloc, void *, (size_t size), size)                                                                        \
  FUNCTION(pvalloc, void *, (size_t size), size)                                                                       \
  FUNCTION(reallocarray, void *, (void *old, size_t count, size_t size), old, count, size)                             \
  FUNCTION(strdup, char *, (const char *text), text)                                                                   \
  FUNCTION(strndup, char *, (const char *text, size_t limit), text, limit)

// NEW or DELETE(mangled name, its HeapFamily, whether it takes an alignment)
#define MEMREEL_OPERATORS(NEW, DELETE)                                                                                 \
  NEW(_Znwm, New, false)                                                                                               \
  NEW(_ZnwmRKSt9nothrow_t, New, false)                                                                                 \
  NEW(_ZnwmSt11align_val_t, New, true)                                                                                 \
  NEW(_ZnwmSt11align_val_tRKSt9nothrow_t, New, true)                                                                   \
  NEW(_Znam, NewArray, false)                                                                                          \
  NEW(_ZnamRKSt9nothrow_t, NewArray, false)                                                                            \
  NEW(_ZnamSt11align_val_t, NewArray, true)                                                                            \
  NEW(_ZnamSt11align_val_tRKSt9nothrow_t, NewArray, true)                                                              \
  DELETE(_ZdlPv, New, false)                                                                                           \
  DELETE(_ZdlPvm, New, false)                                                                                          \
  DELETE(_ZdlPvRKSt9nothrow_t, New, false)                                                                             \
  DELETE(_ZdlPvSt11align_val_t, New, true)                                                                             \
  DELETE(_ZdlPvmSt11align_val_t, New, true)                                                                            \
  DELETE(_ZdlPvSt11align_val_tRKSt9nothrow_t, New, true)                                                               \
  DELETE(_ZdaPv, NewArray, false)                                                                                      \
  DELETE(_ZdaPvm, NewArray, false)                                                                                     \
  DELETE(_ZdaPvRKSt9nothrow_t, NewArray, false)                                                                        \
  DELETE(_ZdaPvSt11align_val_t, NewArray, true)                                                                        \
  DELETE(_ZdaPvmSt11align_val_t, NewArray, true)                                                                       \
  DELETE(_ZdaPvSt11align_val_tRKSt9nothrow_t, NewArray, true)
