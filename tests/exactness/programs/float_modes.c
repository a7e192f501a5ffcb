// Traced code that changes the rounding and flushing modes itself, in the middle of a loop.
#include <fenv.h>
#include <float.h>
#include <stdio.h>

static volatile double one = 1, three = 3, least = DBL_MIN;
static volatile double results[3];

static void compute(void) {
  results[0] = one / three;
  results[1] = least / three;
  results[2] = results[1] + least;
  printf("%a %a %a\n", results[0], results[1], results[2]);
}

static void toggleFlushing(void) {
#ifdef __x86_64__
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() ^ 0x8040);
#else
  __builtin_arm_wsr64("fpcr", __builtin_arm_rsr64("fpcr") ^ 1U << 24);
#endif
}

static void toggleFlushingInAssembly(void) {
#ifdef __x86_64__
  const unsigned control = __builtin_ia32_stmxcsr() ^ 0x8040;
  __asm__ volatile("ldmxcsr %0" : : "m"(control));
#else
  __asm__ volatile("msr FPCR, %0" : : "r"(__builtin_arm_rsr64("fpcr") ^ 1U << 24));
#endif
}

int main(void) {
  static const int kRoundings[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST};
  fenv_t usual;
  fegetenv(&usual);
  for (int i = 0; i < 40; ++i) {
    // Nothing ties these divisions to their side of the change.
    const double divisor = three;
    const double before = 1 / divisor;
    fesetround(kRoundings[i % 4]);
    const double after = 2 / divisor;
    results[0] = after;
    results[1] = before;
    compute();
    if (i % 3 == 0)
      toggleFlushing();
    compute();
    if (i % 5 == 0)
      toggleFlushingInAssembly();
    if (i % 7 == 0)
      fesetenv(&usual);
    compute();
  }
  return 0;
}
