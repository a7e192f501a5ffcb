#include "runtime/interpose/next.h"

#if defined(MEMREEL_STATIC_RUNTIME)

// lld takes a reference to `__real_valloc` for a weak one only if there is such a one to `valloc` too.
#define MEMREEL_LEAVE_ALONE(name)
#define MEMREEL_MENTION_WEAKLY(name) asm(".weak " #name);
MEMREEL_HIDDEN_FUNCTIONS(MEMREEL_LEAVE_ALONE, MEMREEL_MENTION_WEAKLY)

extern "C" __attribute__((weak)) decltype(malloc_usable_size) malloc_usable_size;

size_t memreel::runtime::usableSizeOf(void *block) { return malloc_usable_size ? malloc_usable_size(block) : 0; }

#else

#include <dlfcn.h>

MEMREEL_EXPORT __attribute__((weak)) decltype(malloc) __memreel_own_malloc;

namespace memreel::runtime {
namespace {

/// Where the C library comes before the runtime, there may be nothing after it.
void *find(const char *name) {
  void *function = dlsym(RTLD_NEXT, name);
  return function ? function : dlsym(RTLD_DEFAULT, name);
}

const void *libraryOf(const void *function) {
  Dl_info info{};
  dladdr(function, &info);
  return info.dli_fbase;
}

} // namespace

constinit NextFunctions foundFunctions{};

// All at the first call of any, which comes before there are threads, handlers or a dlerror to disturb.
void findNextFunctions() {
#define MEMREEL_FIND_NEXT(name) foundFunctions.next_##name = reinterpret_cast<decltype(&(name))>(find(#name));
  MEMREEL_HIDDEN_FUNCTIONS(MEMREEL_FIND_NEXT, MEMREEL_FIND_NEXT)
  const void *hiddenAllocator = libraryOf(reinterpret_cast<void *>(foundFunctions.next_malloc));
  foundFunctions.mallocIsLibcs = hiddenAllocator == libraryOf(reinterpret_cast<void *>(foundFunctions.next__Fork));
  void *usableSize = __memreel_own_malloc ? dlsym(RTLD_DEFAULT, "malloc_usable_size") : find("malloc_usable_size");
  if (libraryOf(usableSize) ==
      (__memreel_own_malloc ? libraryOf(reinterpret_cast<void *>(__memreel_own_malloc)) : hiddenAllocator))
    foundFunctions.usableSize = reinterpret_cast<decltype(&malloc_usable_size)>(usableSize);
  foundFunctions.found.store(true, std::memory_order_release);
}

size_t usableSizeOf(void *block) { return nextFunctions().usableSize ? nextFunctions().usableSize(block) : 0; }

} // namespace memreel::runtime

#endif
