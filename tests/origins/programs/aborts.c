// Ends in the way that its argument names, far from the cause. A comment with an @ names its line for the tests.
#include <assert.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

struct Table {
  long owner, slot, spare[2];
};
struct Options {
  const volatile long *limit;
  long step;
};

volatile long sink, low, high, count = 10, zero;
struct Table *volatile table;
volatile struct Options *volatile current;
void *volatile kept;
jmp_buf back;

APART void single(void) {
  high = 7;          // @single
  assert(high == 2); // @single-use
}

APART void pair(void) {
  low = 9;            // @pair-low
  high = 3;           // @pair-high
  assert(low < high); // @pair-use
}

APART void either(void) {
  low = 0;             // @either-low
  high = 0;            // @either-high
  assert(low || high); // @either-use
}

APART void both(void) {
  low = 1;
  high = 0;            // @both
  assert(low && high); // @both-use
}

APART void endless(void) {
  high = 3; // @endless
  for (;; sink = 0)
    assert(high == 2); // @endless-use
}

APART _Noreturn void die(void) {
  for (long i = 0; i < count; ++i)
    fputs("", stderr);
  abort();
}
APART void helper(void) {
  high = -1;    // @helper
  if (high < 0) // @helper-use
    die();
}

APART void trap(void) {
  high = 5;     // @trap
  if (high > 4) // @trap-use
    __builtin_trap();
}

APART void stale(void) {
  table = malloc(sizeof *table);
  table->slot = 3;
  free(table);                   // @stale-free
  const long slot = table->slot; // @stale-use
  assert(slot >= 0 && slot < 8);
}

APART void overrun(void) {
  volatile double *cells = malloc(count * sizeof(float)); // @overrun-allocate
  for (long i = 0; i < count; ++i)
    cells[i] = 0.1 + (double)i; // @overrun
  kept = malloc(1000);
}

APART void copied(void) {
  kept = malloc(24); // @copied-allocate
  char *volatile next = malloc(24);
  memset(kept, 0x7f, 4 * count); // @copied
  free(next);
}

APART void scribble(void) {
  table = malloc(sizeof *table); // @scribble-allocate
  kept = malloc(sizeof *table);
  free(kept);
  free(table);
  *(volatile long *)&table->owner ^= 1; // @scribble
  for (int i = 0; i < 2; ++i)
    kept = malloc(sizeof *table);
}

APART void interior(void) {
  kept = (char *)calloc(1, 64) + 16; // @interior
  free(kept);
}

APART void fill(volatile char *to, long length) {
  for (long i = 0; i < length; ++i)
    to[i] = 'x'; // @smash
}
APART void widen(void) {
  char digits[16];
  fill(digits, 16 * count);
}
APART void smash(void) {
  volatile char room[512]; // keeps the overflow from reaching main
  room[0] = 0;
  widen();
  sink = room[0];
}

APART void install(int jumps) {
  volatile struct Options options = {&count, 2};
  current = &options;
  if (jumps)
    longjmp(back, 1);
} // @install-end
APART void reuseStack(void) {
  volatile long scratch[256];
  for (int i = 0; i < 256; ++i)
    scratch[i] = 1000 + i;
}
APART long apply(void) {
  return *current->limit; // @apply
}
APART void deeper(int jumps) {
  volatile long room[64];
  room[zero] = 0;
  install(jumps);
  sink = room[zero];
}
APART void returned(void) {
  deeper(0);
  reuseStack();
  sink = apply();
}
APART void jumped(void) {
  if (!setjmp(back))
    deeper(1);
  reuseStack();
  sink = apply();
}

APART void serve(void) {
  volatile struct Options options[8];
  options[0].step = 1;
  current = &options[0];
  sink = apply();
}
APART void unset(void) {
  reuseStack();
  serve();
  sink = 0;
}
APART void unsetBlock(void) {
  current = malloc(sizeof *current);
  sink = apply();
}

APART void down(void) {
  if (!zero)
    down(); // @down
  sink = 0;
}
APART void odd(void);
APART void even(void) {
  if (!zero)
    odd();
  sink = 0;
}
APART void odd(void) {
  even();
  sink = 1;
}
APART void large(void) {
  volatile char room[200000];
  room[zero] = 0;
  if (!zero)
    large();
  sink = room[1];
}
#define LAYER(name, next)                                                                                              \
  APART void name(void (*recurse)(void)) {                                                                             \
    next;                                                                                                              \
    sink = 2;                                                                                                          \
  }
LAYER(begin, recurse())
LAYER(layer1, begin(recurse))
LAYER(layer2, layer1(recurse))
LAYER(layer3, layer2(recurse))
LAYER(layer4, layer3(recurse))
LAYER(layer5, layer4(recurse))
LAYER(layer6, layer5(recurse))
LAYER(layer7, layer6(recurse))
LAYER(layer8, layer7(recurse))

int main(int argc, char **argv) {
#define CASE(name, call)                                                                                               \
  if (argc > 1 && strcmp(argv[1], #name) == 0)                                                                         \
  call
#define CALL(name) CASE(name, name())
#define RECURSE(name) CASE(name, layer8(name))
  CALL(single);
  CALL(pair);
  CALL(either);
  CALL(both);
  CALL(endless);
  CALL(helper);
  CALL(trap);
  CALL(stale);
  CALL(overrun);
  CALL(copied);
  CALL(scribble);
  CALL(interior);
  CALL(smash);
  CALL(returned);
  CALL(jumped);
  CALL(unset);
  CALL(unsetBlock);
  RECURSE(down);
  RECURSE(even);
  RECURSE(large);
  return 0;
}
