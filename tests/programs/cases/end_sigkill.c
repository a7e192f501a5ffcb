// Checks that every access up to the last is kept when the program ends by SIGKILL, which cannot be caught.
//
// status: 137
#include "../expect.h"
#include <signal.h>

enum { ROUNDS = 20000 };
volatile uint64_t cell;

int main(void) {
  EXPECT_WRITE(cell, 0x9801, ROUNDS);
  EXPECT_READ(cell, 0x9801, 1);
  EXPECT_WRITE(cell, 0x9802, 1);
  EXPECT_LAST(cell, 0x9802);

  for (int i = 0; i < ROUNDS; i++)
    cell = 0x9801;
  cell += 1;
  raise(SIGKILL);
  cell = 0x98ff;
}
