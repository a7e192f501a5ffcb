// Checks that start and stop are exact, and that marks and a custom allocator's blocks are kept.
//
// record: --paused
// also: static plain
#include "../expect.h"
#include <memreel/memreel.h>

enum { ROUNDS = 30 };
volatile uint64_t wanted, unwanted, marked;
static char pool[256];
void *volatile block;

static NOINLINE void stop_in_callee(void) {
  wanted += 1;
  memreel_stop();
  unwanted += 1;
}

int main(void) {
  unwanted += 1;
  EXPECT_HEAP(Allocate, block = malloc(55), 55, 0);
  for (int i = 0; i < ROUNDS; i++) {
    unwanted += 1;
    memreel_start();
    wanted += 1;
    stop_in_callee();
    unwanted += 1;
  }

  memreel_start();
  memreel_start();
  marked = 0x91;
  memreel_mark("a name, \"quoted\"");
  marked = 0x92;
  memreel_allocated(pool + 16, 48), EXPECT_HEAP(PoolAllocate, pool + 16, 48, __LINE__);
  memreel_released(pool + 16), EXPECT_HEAP(PoolRelease, pool + 16, 0, __LINE__);
  EXPECT_RISES(wanted, 2 * ROUNDS);
  EXPECT_RISES(unwanted, 0);
  EXPECT_MARK("a name, \"quoted\"", marked, 0x92);
  EXPECT_STACK(marked, 0x92, "main");
}
