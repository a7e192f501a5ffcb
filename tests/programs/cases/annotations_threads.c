// Checks that starting and stopping reach a thread that is already running.
//
// record: --paused
#include "../expect.h"
#include <memreel/memreel.h>
#include <pthread.h>

enum { PHASES = 6, ROUNDS = 100 };
volatile uint64_t cell;
static pthread_barrier_t barrier;

static void *work(void *unused) {
  for (int phase = 0; phase < PHASES; phase++) {
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < ROUNDS; i++)
      cell = 0x9300 + phase;
    pthread_barrier_wait(&barrier);
  }
  return unused;
}

int main(void) {
  pthread_barrier_init(&barrier, 0, 2);
  pthread_t thread;
  REQUIRE(pthread_create(&thread, 0, work, 0) == 0);
  for (int phase = 0; phase < PHASES; phase++) {
    memreel_stop();
    if (phase % 2)
      memreel_start();
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    EXPECT_WRITE(cell, 0x9300 + phase, phase % 2 * ROUNDS);
  }
  pthread_join(thread, 0);
}
