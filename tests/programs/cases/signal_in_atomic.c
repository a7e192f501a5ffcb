// Checks that atomics keep their order between threads when a handler runs after each instruction around them.
//
// needs: x86_64
#include "../expect.h"
#include <pthread.h>
#include <sched.h>
#include <signal.h>

enum { STEPPED_ROUNDS = 100 };
_Atomic uint64_t counter;
_Atomic int done;
volatile uint64_t noise;

static void handler(int number) { noise = number; }

// With the trap flag set, each instruction raises SIGTRAP. The red zone lies under the stack pointer.
#define CHANGE_FLAGS(operation)                                                                                        \
  __asm__ volatile("lea -128(%%rsp), %%rsp; pushf; " operation ", (%%rsp); popf; lea 128(%%rsp), %%rsp" ::             \
                       : "memory", "cc")

static void *compete(void *unused) {
  while (!done) {
    sched_yield();
    counter += 1;
  }
  return unused;
}

int main(void) {
  signal(SIGTRAP, handler);
  pthread_t rival;
  REQUIRE(pthread_create(&rival, 0, compete, 0) == 0);
  for (int i = 0; i < STEPPED_ROUNDS; i++) {
    CHANGE_FLAGS("orq $0x100");
    counter += 1;
    CHANGE_FLAGS("andq $~0x100");
  }
  done = 1;
  pthread_join(rival, 0);
  EXPECT_RISES(counter, counter);
}
