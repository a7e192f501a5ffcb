// Checks fibers that a timer's handler switches between, wherever each stands.
#include "../expect.h"
#include <signal.h>
#include <sys/time.h>
#include <ucontext.h>

// NOLINTBEGIN(bugprone-signal-handler): the point of the test

enum { FIBERS = 3, SWITCHES = 60 };
volatile uint64_t counters[FIBERS], switches;
static ucontext_t fibers[FIBERS], scheduler;
static char stacks[FIBERS][1 << 18];
static volatile int running, stopping;

static void preempt(int number) {
  (void)number;
  switches += 1;
  swapcontext(&fibers[running], &scheduler);
  if (!stopping)
    REQUIRE(setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 200}}, 0) == 0);
}

static void count(void) {
  volatile uint64_t *counter = &counters[running];
  raise(SIGALRM);
  while (!stopping)
    *counter += 1;
}

int main(void) {
  signal(SIGALRM, preempt);
  for (int i = 0; i < FIBERS; i++) {
    getcontext(&fibers[i]);
    fibers[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
    fibers[i].uc_link = &scheduler;
    makecontext(&fibers[i], count, 0);
  }
  for (int i = 0; i < SWITCHES + FIBERS; i++) {
    running = i % FIBERS;
    stopping = i >= SWITCHES;
    swapcontext(&scheduler, &fibers[running]);
  }
  for (int i = 0; i < FIBERS; i++)
    EXPECT_RISES(counters[i], counters[i]);
  EXPECT_RISES(switches, SWITCHES);
}
// NOLINTEND(bugprone-signal-handler)
