// Comes back to an early line of a call, by each of the ways that C has.
#include <setjmp.h>

static jmp_buf retry;
volatile int seen;

__attribute__((noinline)) static void jumpBack(void) { longjmp(retry, 1); }

__attribute__((noinline)) static void byJump(void) {
  setjmp(retry);
  ++seen; // after setjmp
  if (seen < 3)
    jumpBack();
}

__attribute__((noinline)) static void byGoto(int left) {
  seen = 0;
again:
  seen += left; // after the label
  if (--left == 0)
    return;
  byJump();
  goto again;
}

__attribute__((always_inline)) static inline void inlined(int turn) { seen = turn; }

int main(void) {
  byJump();
  byGoto(3);
  for (volatile int turn = 0; turn < 4; ++turn)
    inlined(turn);
  return 0;
}
