// An ifunc resolver runs during relocation, before thread-local variables have their values, and in a static program
// before there are any. Traced code that it calls gets a makeshift state, and is not recorded.
#include "runtime/core/process.h"
#include "runtime/core/registry.h"

#if defined(__x86_64__)
#include <asm/prctl.h>
#endif

namespace memreel::runtime {
namespace {

enum Makeshift : uint64_t { kState = 1, kThreadPointer = 2 };

#if defined(__x86_64__)

uint64_t threadPointerIfSet() {
  uint64_t pointer = 0;
  systemCall(SYS_arch_prctl, ARCH_GET_FS, &pointer);
  return pointer;
}

void setThreadPointer(void *pointer) { systemCall(SYS_arch_prctl, ARCH_SET_FS, pointer); }

#else

uint64_t threadPointerIfSet() {
  uint64_t pointer = 0;
  asm volatile("mrs %0, tpidr_el0" : "=r"(pointer));
  return pointer;
}

void setThreadPointer(void *pointer) { asm volatile("msr tpidr_el0, %0" : : "r"(pointer) : "memory"); }

#endif

/// Variables lie on one side of it or the other, and it points to itself.
void **makeshiftThreadPointer() {
  constexpr size_t kRoomOnEachSide = 256U << 20;
  static uint8_t *memory;
  if (!memory)
    memory = mapPrivate(2 * kRoomOnEachSide);
  if (!memory)
    die("memreel: cannot reserve 512 MiB of address space for an ifunc resolver; raise `ulimit -v`\n");
  auto *pointer = reinterpret_cast<void **>(memory + kRoomOnEachSide);
  *pointer = static_cast<void *>(pointer);
  return pointer;
}

// Not inlined, so that the thread pointer is read after it is set.

[[gnu::noinline]] bool lendState() {
  if (__memreel_state_v2)
    return false;
  const ProcessLock lock;
  process.relocating = true;
  __memreel_state_v2 = &takeThread(0, nullptr).slot();
  return true;
}

[[gnu::noinline]] void takeStateBack() {
  const ProcessLock lock;
  releaseThread(runningThread());
  __memreel_state_v2 = nullptr;
  process.relocating = false;
}

} // namespace

/// Returns what to hand to __memreel_resolver_end.
MEMREEL_EXPORT uint64_t __memreel_resolver_begin() {
  const bool lacksPointer = threadPointerIfSet() == 0;
  if (lacksPointer)
    setThreadPointer(static_cast<void *>(makeshiftThreadPointer()));
  return (lendState() ? uint64_t{kState} : 0) | (lacksPointer ? uint64_t{kThreadPointer} : 0);
}

MEMREEL_EXPORT void __memreel_resolver_end(uint64_t makeshifts) {
  if (makeshifts & kState)
    takeStateBack();
  if (makeshifts & kThreadPointer)
    setThreadPointer(nullptr);
}

} // namespace memreel::runtime
