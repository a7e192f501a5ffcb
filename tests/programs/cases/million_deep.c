// Checks the values and call stacks of a recursion a million deep, over which many epochs begin.
//
// record: --epoch-ticks 500000
#include "../expect.h"
#include <pthread.h>

enum { DEPTH = 1000000 };
volatile uint64_t down, up, seen;

static NOINLINE void descend(uint64_t depth) {
  down = depth;
  if (depth == 1000)
    seen = 1;
  if (depth < DEPTH)
    descend(depth + 1);
  else
    seen = 2;
  up = DEPTH + 1 - depth;
  if (depth == 3)
    seen = 3;
}

static void *work(void *unused) {
  descend(1);
  seen = 4;
  return unused;
}

int main(void) {
  pthread_attr_t roomy;
  pthread_attr_init(&roomy);
  pthread_attr_setstacksize(&roomy, 400 << 20);
  pthread_t thread;
  REQUIRE(pthread_create(&thread, &roomy, work, 0) == 0 && pthread_join(thread, 0) == 0);
  EXPECT_RISES(down, DEPTH);
  EXPECT_RISES(up, DEPTH);
  EXPECT_STACK(seen, 1, "descend\\*1000 work");
  // An epoch lists 65,536 frames at a time.
  EXPECT_STACK(seen, 2, "descend\\*(1000000 work|[0-9]{5,6} \\.\\.\\.)");
  EXPECT_STACK(seen, 3, "descend\\*3 work");
  EXPECT_STACK(seen, 4, "work");
}
