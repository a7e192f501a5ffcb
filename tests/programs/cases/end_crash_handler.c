// Checks that the fault is still known after the program's own handler has run and raised the signal again.
//
// status: 139
// also: plain
#include "../expect.h"
#include <signal.h>

volatile uint64_t counter, never;
static volatile uint64_t *volatile nowhere = (uint64_t *)0x48;

static void report(int number) {
  counter += 1;
  raise(number);
}

int main(void) {
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = report, .sa_flags = SA_RESETHAND}, 0);
  EXPECT_RISES(counter, 2);
  EXPECT_RISES(never, 0);
  EXPECT_STOP(Fault, SIGSEGV, nowhere);
  counter += 1;
  *nowhere = 1;
  never = 1;
}
