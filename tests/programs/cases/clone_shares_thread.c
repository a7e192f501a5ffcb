// Checks that a raw clone which shares its parent's thread-local variables runs, and that the trace admits its gap.
//
// needs: native
#define _GNU_SOURCE
#include "../expect.h"
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

enum { ROUNDS = 200000 };
volatile uint64_t before, counters[2];
static char stack[1 << 18];

static NOINLINE int count(void *counter) {
  for (int i = 0; i < ROUNDS; i++)
    *(volatile uint64_t *)counter += 1;
  return 0;
}

int main(void) {
  before = 0x77;
  const pid_t child = clone(count, stack + sizeof stack, CLONE_VM | SIGCHLD, (void *)&counters[0]);
  count((void *)&counters[1]);
  REQUIRE(wait(0) == child && counters[0] == ROUNDS && counters[1] == ROUNDS);
  EXPECT_WRITE(before, 0x77, 1);
  EXPECT_STOP(Derailed, 0, 0);
  EXPECT_INCOMPLETE();
}
