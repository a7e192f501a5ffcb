// Checks that atomic counters, and plain ones under locks made of atomics, read 1, 2, 3... in the merged trace.
#include "../expect.h"
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { THREADS = 8, ROUNDS = 10000, TURNS = 50 };
_Atomic uint64_t added, exchanged, turn;
volatile uint64_t under_flag, under_fences, in_turn;
static atomic_flag flag, fenced_flag;

static void contend(void) {
  atomic_fetch_add_explicit(&added, 1, memory_order_relaxed);
  uint64_t seen = atomic_load(&exchanged);
  while (!atomic_compare_exchange_weak(&exchanged, &seen, seen + 1)) {
  }
  while (atomic_flag_test_and_set_explicit(&flag, memory_order_acquire))
    sched_yield();
  under_flag += 1;
  atomic_flag_clear_explicit(&flag, memory_order_release);
  while (atomic_flag_test_and_set_explicit(&fenced_flag, memory_order_relaxed))
    sched_yield();
  atomic_thread_fence(memory_order_acquire);
  under_fences += 1;
  atomic_thread_fence(memory_order_release);
  atomic_flag_clear_explicit(&fenced_flag, memory_order_relaxed);
}

static void *work(void *self) {
  for (uint64_t mine = (uintptr_t)self; mine < THREADS * TURNS; mine += THREADS) {
    while (atomic_load_explicit(&turn, memory_order_acquire) != mine)
      usleep(1);
    in_turn += 1;
    atomic_store_explicit(&turn, mine + 1, memory_order_release);
  }
  for (int i = 0; i < ROUNDS; i++)
    contend();
  return 0;
}

int main(void) {
  pthread_t threads[THREADS];
  for (uintptr_t i = 0; i < THREADS; i++)
    REQUIRE(pthread_create(&threads[i], 0, work, (void *)i) == 0);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], 0);
  EXPECT_RISES(added, THREADS * ROUNDS);
  EXPECT_RISES(exchanged, THREADS * ROUNDS);
  EXPECT_RISES(under_flag, THREADS * ROUNDS);
  EXPECT_RISES(under_fences, THREADS * ROUNDS);
  EXPECT_RISES(turn, THREADS * TURNS);
  EXPECT_RISES(in_turn, THREADS * TURNS);
}
