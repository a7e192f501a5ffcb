// Runs the functions that ir_program.py generates, on operands from their pools and in every floating-point mode.
// It is not instrumented.
#include <fenv.h>
#include <stdint.h>
#include <stdlib.h>

enum { kPoolValues = 128 };

struct Pool {
  const char *values;
  uint64_t stride;
};

struct Case {
  void (*run)(const void *, const void *, const void *, void *out, uint64_t mode);
  struct Pool pools[3];
  uint64_t outBytes;
  uint64_t trials;
};

extern const struct Case cases[];
extern const uint64_t caseCount;

static uint32_t below(uint32_t bound) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(state >> 33) % bound;
}

/// The low bit flushes results to zero and the next one inputs. For AArch64, see barely_normal.c.
static void setFlushing(uint64_t flags) {
#ifdef __x86_64__
  __builtin_ia32_ldmxcsr((__builtin_ia32_stmxcsr() & ~0x8040U) | (flags & 1) << 15 | (flags & 2) << 5);
#else
  (void)flags;
#endif
}

/// No result is overwritten, so that a checkpoint over the mirror covers them all.
static char *freshRoom(uint64_t bytes) {
  static _Alignas(16) char arena[56 << 20];
  static uint64_t used;
  char *room = arena + used;
  used += (bytes + 15) & ~15UL;
  if (used > sizeof arena)
    abort();
  return room;
}

// With any argument, it never flushes to zero.
int main(int argc, char **argv) {
  (void)argv;
  static const int kRoundings[] = {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO};
  for (const struct Case *next = cases; next < cases + caseCount; ++next) {
    for (uint64_t trial = 0; trial < next->trials; ++trial) {
      const char *operands[3];
      uint32_t pick = 0;
      for (int i = 0; i < 3; ++i) {
        pick = i > 0 && below(8) == 0 ? pick : below(kPoolValues);
        operands[i] = next->pools[i].values + pick * next->pools[i].stride;
      }
      const uint32_t mode = trial % 2 ? below(argc > 1 ? 4 : 16) : 0;
      fesetround(kRoundings[mode % 4]);
      setFlushing(mode / 4);
      next->run(operands[0], operands[1], operands[2], freshRoom(next->outBytes), mode);
    }
  }
  return 0;
}
