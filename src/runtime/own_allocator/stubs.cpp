// own-allocator.o, which goes into a program whose allocator is part of the executable. See
// toolchain/compiler/own_allocator.h.
#include "format/allocator_functions.h"

#include <cstdint>

// No function takes more than three words. A stub that no --wrap asks for is never called.
#define MEMREEL_STUB(name, ...)                                                                                        \
  extern "C" [[gnu::visibility("default")]] void *__memreel_hook_##name(uintptr_t, uintptr_t, uintptr_t);              \
  extern "C" [[gnu::weak]] void *__wrap_##name(uintptr_t first, uintptr_t second, uintptr_t third) {                   \
    [[clang::musttail]] return __memreel_hook_##name(first, second, third);                                            \
  }                                                                                                                    \
  extern "C" [[gnu::visibility("default")]] void *__memreel_own_##name(uintptr_t first, uintptr_t second,              \
                                                                       uintptr_t third) {                              \
    [[clang::musttail]] return __memreel_hook_##name(first, second, third);                                            \
  }

MEMREEL_ALLOCATOR_FUNCTIONS(MEMREEL_STUB)
MEMREEL_OPERATORS(MEMREEL_STUB, MEMREEL_STUB)
