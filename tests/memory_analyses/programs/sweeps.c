#include "scenario.h"

#include <memreel/memreel.h>

static volatile char large[100][64] __attribute__((aligned(64)));
static volatile char small[4][64] __attribute__((aligned(64)));
static volatile char huge[40000][64] __attribute__((aligned(64)));

SCENARIO cycles(void) {
  memreel_mark("first");
  for (int line = 0; line < 100; line++)
    large[line][0] = 1; // fill
  memreel_mark("again");
  for (int pass = 0; pass < 3; pass++)
    for (int line = 0; line < 100; line++)
      (void)large[line][8]; // sweep
  memreel_mark("small");
  for (int pass = 0; pass < 100; pass++)
    for (int line = 0; line < 4; line++)
      (void)small[line][0]; // spin
}

// Going there and back gives every distance equally often, and takes enough lookups to renumber several times.
SCENARIO shuttle(void) {
  memreel_mark("first");
  for (int pass = 0; pass < 20; pass++)
    for (int line = 0; line < 40000; line++)
      (void)huge[pass % 2 ? 39999 - line : line][0];
}

int main(int argc, char **argv) {
  const char *name = argv[argc - 1];
  OFFER(cycles);
  OFFER(shuttle);
  return 0;
}
