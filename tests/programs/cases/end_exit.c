// Checks that every access up to the last is kept when the program ends by _exit(), which runs no exit handlers.
//
// status: 42
#include "../expect.h"

enum { ROUNDS = 20000 };
volatile uint64_t cell;

int main(void) {
  EXPECT_WRITE(cell, 0x9701, ROUNDS);
  EXPECT_READ(cell, 0x9701, 1);
  EXPECT_WRITE(cell, 0x9702, 1);
  EXPECT_LAST(cell, 0x9702);

  for (int i = 0; i < ROUNDS; i++)
    cell = 0x9701;
  cell += 1;
  _exit(42);
}
