// Checks that each access is recorded exactly once in full LTO, ThinLTO and fat objects, however these are linked.
#include "../../expect.h"

typedef void Step(volatile uint32_t *);
Step full, thin, fat_as_bitcode, fat_as_native;
volatile uint32_t cell = 0x8000;

int main(void) {
  full(&cell);
  thin(&cell);
  fat_as_bitcode(&cell);
  fat_as_native(&cell);
  for (int i = 0; i < 4; i++) {
    EXPECT_READ(cell, 0x8000 + i, 1);
    EXPECT_WRITE(cell, 0x8001 + i, 1);
  }
}
