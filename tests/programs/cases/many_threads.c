// Checks that 300 short-lived threads, up to 100 of them alive at once, each have all their accesses recorded.
//
// also: static
#include "../expect.h"
#include <pthread.h>

enum { WAVES = 3, PER_WAVE = 100, ROUNDS = 20 };
static pthread_barrier_t all_started;
volatile uint32_t shared;
_Thread_local volatile uint32_t own;

static void *work(void *number) {
  uint32_t value = 0x950000 + (uintptr_t)number;
  own = value;
  pthread_barrier_wait(&all_started);
  for (int i = 0; i < ROUNDS; i++)
    shared = own;
  EXPECT_WRITE(own, value, 1);
  EXPECT_READ(own, value, ROUNDS);
  EXPECT_WRITE(shared, value, ROUNDS);
  return 0;
}

int main(void) {
  pthread_barrier_init(&all_started, 0, PER_WAVE);
  for (uintptr_t wave = 0; wave < WAVES; wave++) {
    pthread_t threads[PER_WAVE];
    for (int i = 0; i < PER_WAVE; i++)
      REQUIRE(pthread_create(&threads[i], 0, work, (void *)(wave * PER_WAVE + i)) == 0);
    for (int i = 0; i < PER_WAVE; i++)
      pthread_join(threads[i], 0);
  }
}
