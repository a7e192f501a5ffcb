// Checks that a thread cancelled in the middle of a loop runs its cleanup, and that nothing it did not do is certain.
//
// needs: native
#include "../expect.h"
#include <pthread.h>

enum { THREADS = 20 };
volatile uint64_t counters[THREADS], cleanups;

static void clean_up(void *unused) {
  (void)unused;
  cleanups += 1;
}

static NOINLINE void spin(volatile uint64_t *counter) {
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, 0); // NOLINT(bugprone-*): the point of the test
  for (uint64_t i = 1;; i++) {
    *counter = i;
    for (int delay = 0; delay < 100; delay++)
      __asm__ volatile("");
  }
}

static void *work(void *counter) {
  if (((volatile uint64_t *)counter - counters) % 2)
    spin(counter);
  pthread_cleanup_push(clean_up, 0);
  spin(counter);
  pthread_cleanup_pop(0);
  return 0;
}

int main(void) {
  for (int i = 0; i < THREADS; i++) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, 0, work, (void *)&counters[i]) == 0);
    while (counters[i] == 0)
      usleep(50);
    REQUIRE(pthread_cancel(thread) == 0 && pthread_join(thread, 0) == 0);
    EXPECT_WRITE(counters[i], counters[i], 1);
    EXPECT_NO_CERTAIN_WRITE(counters[i], counters[i] + 1);
  }
  EXPECT_RISES(cleanups, THREADS / 2);
}
