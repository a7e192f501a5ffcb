// After an upgrade, a program that an earlier release built finds this runtime through its run path. Its code does not
// fit, so it is told to rebuild. Without these symbols the dynamic linker would only name one that is undefined.
#if !defined(MEMREEL_STATIC_RUNTIME)

#include "runtime/core/system.h"

namespace {

/// The old code reads a few words on either side of its state before it first calls the runtime.
constinit uint64_t idleState[32];

} // namespace

extern "C" {
__attribute__((visibility("default"), tls_model("initial-exec"))) thread_local void *__memreel_state_v1 =
    idleState + 16;

/// The first hook that any function of that release calls.
__attribute__((visibility("default"))) void __memreel_introduce() {
  memreel::runtime::die("memreel: an earlier release of memreel built this program or one of its libraries; "
                        "rebuild it with this release's memreel-cc or memreel-c++\n");
}
}

// The other hooks must exist for the program to load. These give way to any that still has the same name.
#define MEMREEL_EARLIER_HOOK(name)                                                                                     \
  MEMREEL_EXPORT __attribute__((weak, alias("__memreel_introduce"))) void __memreel_##name();
MEMREEL_EARLIER_HOOK(introduced)
MEMREEL_EARLIER_HOOK(enter)
MEMREEL_EARLIER_HOOK(return)
MEMREEL_EARLIER_HOOK(poll)
MEMREEL_EARLIER_HOOK(miss)
MEMREEL_EARLIER_HOOK(miss1)
MEMREEL_EARLIER_HOOK(miss2)
MEMREEL_EARLIER_HOOK(miss4)
MEMREEL_EARLIER_HOOK(miss8)
MEMREEL_EARLIER_HOOK(miss16)
MEMREEL_EARLIER_HOOK(miss32)
MEMREEL_EARLIER_HOOK(miss_at)
MEMREEL_EARLIER_HOOK(state)
MEMREEL_EARLIER_HOOK(copy)
MEMREEL_EARLIER_HOOK(fill)
MEMREEL_EARLIER_HOOK(written)
MEMREEL_EARLIER_HOOK(atomic_begin)
MEMREEL_EARLIER_HOOK(atomic_end)
MEMREEL_EARLIER_HOOK(realloc_moved)
MEMREEL_EARLIER_HOOK(string_length)
MEMREEL_EARLIER_HOOK(wide_string_length)
MEMREEL_EARLIER_HOOK(resolver_begin)
MEMREEL_EARLIER_HOOK(resolver_end)

#endif
