// Checks that every access up to the last is kept when the program ends by abort().
//
// status: 134
#include "../expect.h"
#include <stdlib.h>

enum { ROUNDS = 20000 };
volatile uint64_t cell;

int main(void) {
  EXPECT_WRITE(cell, 0x9601, ROUNDS);
  EXPECT_READ(cell, 0x9601, 1);
  EXPECT_WRITE(cell, 0x9602, 1);
  EXPECT_LAST(cell, 0x9602);

  for (int i = 0; i < ROUNDS; i++)
    cell = 0x9601;
  cell += 1;
  abort();
}
