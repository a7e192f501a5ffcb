// A static program runs its .preinit_array before any constructor. The runtime is linked first, so this comes first.
#if defined(MEMREEL_STATIC_RUNTIME)

#include "runtime/core/objects.h"

namespace {

__attribute__((section(".preinit_array"), used)) void (*const startEarly)() = memreel::runtime::startObjects;

} // namespace

#endif
