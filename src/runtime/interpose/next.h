// How the runtime stands in front of a function of the C library, and reaches the definition that it hides.
//
// The shared runtime exports the function's own name. In a static link, static-link.rsp has the linker redirect it.
// clang expands that file itself, behind one -Xlinker, so each flag after the first brings its own.
#pragma once

#include "runtime/core/system.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <ucontext.h>
#include <unistd.h>

// Every allocator has the first four.
#define MEMREEL_HIDDEN_FUNCTIONS(ALWAYS, MAYBE)                                                                        \
  ALWAYS(malloc)                                                                                                       \
  ALWAYS(calloc)                                                                                                       \
  ALWAYS(realloc)                                                                                                      \
  ALWAYS(free)                                                                                                         \
  MAYBE(aligned_alloc)                                                                                                 \
  MAYBE(memalign)                                                                                                      \
  MAYBE(posix_memalign)                                                                                                \
  MAYBE(valloc)                                                                                                        \
  MAYBE(pvalloc)                                                                                                       \
  ALWAYS(reallocarray)                                                                                                 \
  ALWAYS(strdup)                                                                                                       \
  ALWAYS(strndup)                                                                                                      \
  ALWAYS(mmap)                                                                                                         \
  ALWAYS(mremap)                                                                                                       \
  ALWAYS(munmap)                                                                                                       \
  ALWAYS(shmat)                                                                                                        \
  ALWAYS(shmdt)                                                                                                        \
  ALWAYS(execve)                                                                                                       \
  ALWAYS(execvpe)                                                                                                      \
  ALWAYS(fexecve)                                                                                                      \
  ALWAYS(execveat)                                                                                                     \
  ALWAYS(posix_spawn)                                                                                                  \
  ALWAYS(posix_spawnp)                                                                                                 \
  ALWAYS(system)                                                                                                       \
  ALWAYS(popen)                                                                                                        \
  ALWAYS(prctl)                                                                                                        \
  ALWAYS(syscall)                                                                                                      \
  ALWAYS(mlockall)                                                                                                     \
  ALWAYS(prlimit64)                                                                                                    \
  ALWAYS(clone)                                                                                                        \
  ALWAYS(_Fork)                                                                                                        \
  ALWAYS(pthread_create)                                                                                               \
  ALWAYS(pthread_getattr_np)                                                                                           \
  ALWAYS(swapcontext)

#if defined(MEMREEL_STATIC_RUNTIME)

#define MEMREEL_WRAPPER(name) __wrap_##name
#define MEMREEL_NEXT(name) __real_##name

// A strong reference would pull the C library's allocator in beside a program's own.
#define MEMREEL_DECLARE_REAL(name) extern "C" decltype(name) __real_##name;
#define MEMREEL_DECLARE_WEAK_REAL(name) extern "C" __attribute__((weak)) decltype(name) __real_##name;
MEMREEL_HIDDEN_FUNCTIONS(MEMREEL_DECLARE_REAL, MEMREEL_DECLARE_WEAK_REAL)

namespace memreel::runtime {

inline void findHiddenFunctions() {}
inline bool hidesLibcMalloc() { return false; } // not known

} // namespace memreel::runtime

#else

#define MEMREEL_WRAPPER(name) name
#define MEMREEL_NEXT(name) memreel::runtime::nextFunctions().next_##name

namespace memreel::runtime {

struct NextFunctions {
#define MEMREEL_DECLARE_NEXT(name) decltype(&(name)) next_##name;
  MEMREEL_HIDDEN_FUNCTIONS(MEMREEL_DECLARE_NEXT, MEMREEL_DECLARE_NEXT)
  decltype(&malloc_usable_size) usableSize; // null unless it belongs with malloc
  bool mallocIsLibcs;
  std::atomic<bool> found;
};

extern constinit NextFunctions foundFunctions;
void findNextFunctions();

inline const NextFunctions &nextFunctions() {
  if (!foundFunctions.found.load(std::memory_order_acquire)) [[unlikely]]
    findNextFunctions();
  return foundFunctions;
}

inline void findHiddenFunctions() { nextFunctions(); }
inline bool hidesLibcMalloc() { return foundFunctions.mallocIsLibcs; }

} // namespace memreel::runtime

#endif

namespace memreel::runtime {

/// Of a block from the hidden malloc, or zero if that does not say.
size_t usableSizeOf(void *block);

} // namespace memreel::runtime
