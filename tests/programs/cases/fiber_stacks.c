// Checks that a fiber keeps its call stack while others run, and when it goes on in another thread.
#include "../expect.h"
#include <pthread.h>
#include <ucontext.h>

enum { FIBERS = 3 };
static ucontext_t fibers[FIBERS], scheduler;
static char stacks[FIBERS][256 * 1024];
static int current;
volatile uint32_t cell, after;

NOINLINE void yield(void) {
  swapcontext(&fibers[current], &scheduler);
  after++;
}

NOINLINE void inner(uint32_t value) {
  yield();
  cell = value;
}

NOINLINE void outer(uint32_t value) {
  inner(value);
  after++;
}

static void run_fiber(void) {
  for (uint32_t value = 0x9100 + 0x10 * current;; value++)
    outer(value);
}

NOINLINE void run_each(void) {
  for (current = 0; current < FIBERS; current++)
    swapcontext(&scheduler, &fibers[current]);
}

static void *run_in_thread(void *unused) {
  run_each();
  return unused;
}

int main(void) {
  for (int i = 0; i < FIBERS; i++) {
    getcontext(&fibers[i]);
    fibers[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
    makecontext(&fibers[i], run_fiber, 0);
  }
  run_each();
  run_each();
  pthread_t thread;
  REQUIRE(pthread_create(&thread, 0, run_in_thread, 0) == 0 && pthread_join(thread, 0) == 0);
  run_each();
  cell = 0x9200;

  for (int i = 0; i < FIBERS; i++)
    for (int turn = 0; turn < 3; turn++)
      EXPECT_STACK(cell, 0x9100 + 0x10 * i + turn, "inner outer run_fiber");
  EXPECT_STACK(cell, 0x9200, "main");
}
