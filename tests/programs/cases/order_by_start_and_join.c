// Checks the order across the start and join of many short threads, and that finished ones leave nothing behind.
#include "../expect.h"
#include <pthread.h>

enum { THREADS = 400, PAGES_OF_ONE_THREAD = 20000 };
volatile uint64_t counter;

static void *work(void *unused) {
  counter += 1;
  return unused;
}

int main(void) {
  long pages = 0;
  for (int i = 0; i < THREADS; i++) {
    pthread_t thread;
    counter += 1;
    REQUIRE(pthread_create(&thread, 0, work, 0) == 0 && pthread_join(thread, 0) == 0);
    if (i == 10)
      pages = address_space_in_use();
  }
  REQUIRE(address_space_in_use() < pages + 20 * PAGES_OF_ONE_THREAD);
  EXPECT_RISES(counter, 2 * THREADS);
  EXPECT_THREADS(THREADS + 1);
}
