// Checks that a handler which moves the interrupted code on leaves a gap that the trace admits, and no more.
//
// needs: x86_64
#define _GNU_SOURCE
#include "../expect.h"
#include <signal.h>
#include <ucontext.h>

volatile uint64_t counter;

static void skip(int number, siginfo_t *info, void *context) {
  (void)number, (void)info;
  ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] += 2;
}

int main(void) {
  sigaction(SIGILL, &(struct sigaction){.sa_sigaction = skip, .sa_flags = SA_SIGINFO}, 0);
  counter += 1;
  REQUIRE(getpid() > 0);
  __asm__ volatile("ud2");
  REQUIRE(getpid() > 0);
  counter += 1;
  EXPECT_RISES(counter, 2);
  EXPECT_STOP(Derailed, SIGILL, 0);
  EXPECT_INCOMPLETE();
}
