// own-allocator.o, which goes into a program whose allocator is part of the executable. See
// toolchain/compiler/own_allocator.h.
#include "format/allocator_functions.h"

#include <atomic>
#include <cstdint>

/// No function takes more than three words.
using Function = void *(uintptr_t, uintptr_t, uintptr_t);

extern "C" [[gnu::visibility("default")]] const std::atomic<bool> *const __memreel_allocator_is_unrecorded;

// A stub that no --wrap asks for is never called. AArch64 has no tail call of a weak symbol.
#define MEMREEL_STUB(name, ...)                                                                                        \
  extern "C" [[gnu::visibility("default")]] Function __memreel_hook_##name;                                            \
  extern "C" [[gnu::weak]] Function __real_##name;                                                                     \
  extern "C" [[gnu::visibility("default")]] void *__memreel_own_##name(uintptr_t first, uintptr_t second,              \
                                                                       uintptr_t third) {                              \
    if (__memreel_allocator_is_unrecorded->load(std::memory_order_relaxed)) [[likely]]                                 \
      return __real_##name(first, second, third);                                                                      \
    [[clang::musttail]] return __memreel_hook_##name(first, second, third);                                            \
  }                                                                                                                    \
  extern "C" [[gnu::weak, gnu::alias("__memreel_own_" #name)]] Function __wrap_##name;

MEMREEL_ALLOCATOR_FUNCTIONS(MEMREEL_STUB)
MEMREEL_OPERATORS(MEMREEL_STUB, MEMREEL_STUB)
