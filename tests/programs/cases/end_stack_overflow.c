// Checks that a thread whose stack overflows is known to have died of that.
//
// status: 139
// also: static plain
#include "../expect.h"
#include <pthread.h>
#include <signal.h>

volatile uint64_t depth, bottomless = 1;

static NOINLINE void descend(void) {
  volatile char room[200];
  room[0] = 1;
  depth += 1;
  if (bottomless)
    descend();
  room[1] = room[0];
}

static void *work(void *unused) {
  descend();
  return unused;
}

int main(void) {
  EXPECT_WRITE(depth, 300, 1);
  EXPECT_STOP(Fault, SIGSEGV, 0);
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 1 << 18);
  pthread_t thread;
  REQUIRE(pthread_create(&thread, &small, work, 0) == 0);
  pthread_join(thread, 0);
}
