// Checks a timer's handler that jumps out of a busy loop, wherever that stands.
#include "../expect.h"
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

enum { ROUNDS = 100 };
volatile uint64_t counters[ROUNDS], timeouts, noise[64];
static sigjmp_buf timed_out;

static void on_timeout(int number) {
  timeouts += 1;
  siglongjmp(timed_out, number);
}

static NOINLINE void spin(volatile uint64_t *counter) {
  if (sigsetjmp(timed_out, 1))
    return;
  *counter = 1;
  REQUIRE(setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 150}}, 0) == 0);
  for (uint64_t i = 2;; i++) {
    noise[i % 64] = noise[i * 7 % 64] + i;
    *counter = i;
  }
}

int main(void) {
  signal(SIGALRM, on_timeout);
  for (int i = 0; i < ROUNDS; i++) {
    spin(&counters[i]);
    EXPECT_WRITE(counters[i], counters[i], 1);
    EXPECT_NO_CERTAIN_WRITE(counters[i], counters[i] + 1);
  }
  EXPECT_RISES(timeouts, ROUNDS);
}
