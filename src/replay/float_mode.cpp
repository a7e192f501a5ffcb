#include "replay/float_mode.h"

#include "format/log.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace memreel::replay {
namespace {

#if defined(__x86_64__)

uint64_t readControl() { return _mm_getcsr(); }
void writeControl(uint64_t control) { _mm_setcsr(control); }

uint64_t controlFor(uint32_t mode) {
  return _MM_MASK_MASK | (mode & format::kRoundingMask) << 13 | (mode & format::kFlushResults ? 1U << 15 : 0) |
         (mode & format::kFlushInputs ? 1U << 6 : 0);
}

#else

uint64_t readControl() {
  uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  return control;
}
void writeControl(uint64_t control) { asm volatile("msr fpcr, %0" : : "r"(control)); }

uint64_t controlFor(uint32_t mode) {
  return (mode & 1) << 23 | (mode & 2) << 21 | (mode & format::kFlushResults ? 1U << 24 : 0);
}

#endif

} // namespace

FloatModeScope::FloatModeScope(uint32_t mode) : before_(readControl()) { set(mode); }
FloatModeScope::~FloatModeScope() { writeControl(before_); }
void FloatModeScope::set(uint32_t mode) { writeControl(controlFor(mode)); }

} // namespace memreel::replay
