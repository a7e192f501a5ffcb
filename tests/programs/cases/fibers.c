// Checks a swapcontext fiber that alternates with its caller and is then resumed by other threads while main is busy.
//
// also: static
#include "../expect.h"
#include <pthread.h>
#include <ucontext.h>

enum { SWITCHES = 200, BURST = 50, THREADS = 3 };
static ucontext_t fiber, caller;
static char fiber_stack[256 * 1024];
volatile uint64_t baton, in_fiber, in_main;

static void run_fiber(void) {
  for (;;) {
    for (int i = 0; i < BURST; i++)
      in_fiber = baton + 0x100;
    swapcontext(&fiber, &caller);
  }
}

static void *drive(void *value) {
  for (int i = 0; i < SWITCHES; i++) {
    baton = (uintptr_t)value;
    swapcontext(&caller, &fiber);
  }
  return 0;
}

int main(void) {
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = fiber_stack, .ss_size = sizeof fiber_stack};
  makecontext(&fiber, run_fiber, 0);
  drive((void *)0x870000);
  for (uintptr_t t = 1; t <= THREADS; t++) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, 0, drive, (void *)(0x870000 + t)) == 0);
    for (int i = 0; i < 20000; i++)
      in_main = 0x870200;
    pthread_join(thread, 0);
  }

  for (int t = 0; t <= THREADS; t++) {
    EXPECT_WRITE(baton, 0x870000 + t, SWITCHES);
    EXPECT_READ(baton, 0x870000 + t, SWITCHES * BURST);
    EXPECT_WRITE(in_fiber, 0x870100 + t, SWITCHES * BURST);
  }
  EXPECT_WRITE(in_main, 0x870200, THREADS * 20000);
}
