// Checks that accesses just before a fatal fault are kept, and that the faulting one and those after it are not.
//
// status: 139
// also: static
#include "../expect.h"
#include <sys/mman.h>

enum { ROUNDS = 20000 };
volatile uint64_t cell;

int main(void) {
  volatile uint64_t *forbidden = mmap(0, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(forbidden != MAP_FAILED);
  EXPECT_WRITE(cell, 0x9901, ROUNDS);
  EXPECT_READ(cell, 0x9901, 1);
  EXPECT_WRITE(cell, 0x9902, 1);
  EXPECT_WRITE(*forbidden, 0x9903, 0);
  EXPECT_LAST(cell, 0x9902);

  for (int i = 0; i < ROUNDS; i++)
    cell = 0x9901;
  cell += 1;
  *forbidden = 0x9903;
  cell = 0x9904;
}
