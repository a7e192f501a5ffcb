// Checks that main can return while another thread is still running, keeping the status and that thread's records.
//
// status: 7
#include "../expect.h"
#include <pthread.h>
#include <semaphore.h>

enum { ROUNDS = 5000 };
volatile uint64_t early, endless;
static sem_t started;

static void *work(void *unused) {
  for (int i = 0; i < ROUNDS; i++)
    early = 0x7c01;
  endless = 0x7c02;
  sem_post(&started);
  for (;;) {
    for (int i = 0; i < 50; i++)
      endless = 0x7c02;
    usleep(20); // Keeps the trace small.
  }
  return unused;
}

int main(void) {
  pthread_t thread;
  sem_init(&started, 0, 0);
  REQUIRE(pthread_create(&thread, 0, work, 0) == 0);
  sem_wait(&started);
  EXPECT_WRITE(early, 0x7c01, ROUNDS);
  EXPECT_WRITE(endless, 0x7c02, AT_LEAST_ONCE);
  return 7;
}
