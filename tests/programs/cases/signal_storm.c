// Checks two timers whose handlers interrupt each other, the allocator, atomics, copies and the start of threads.
#include "../expect.h"
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <time.h>

enum { THREADS = 3, WAVES = 6, ROUNDS = 1500 };
_Atomic uint64_t signals;
_Atomic uint64_t rounds;
volatile uint64_t noise;

static void handler(int number) {
  for (int i = 0; i < 20; i++)
    noise = number;
  signals += 1;
}

static void *work(void *unused) {
  for (int i = 0; i < ROUNDS; i++) {
    char *volatile block = malloc(600);
    memset(block, i, 100 + i % 500);
    free(block);
    rounds += 1;
  }
  return unused;
}

static timer_t start_timer(int number, long nanoseconds) {
  timer_t timer;
  sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, 0);
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number};
  REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  REQUIRE(timer_settime(timer, 0, &(struct itimerspec){{0, nanoseconds}, {0, nanoseconds}}, 0) == 0);
  return timer;
}

int main(void) {
  timer_t timers[] = {start_timer(SIGUSR1, 110000), start_timer(SIGUSR2, 170000)};
  for (int wave = 0; wave < WAVES; wave++) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
      REQUIRE(pthread_create(&threads[i], 0, work, 0) == 0);
    work(0);
    for (int i = 0; i < THREADS; i++)
      pthread_join(threads[i], 0);
  }
  timer_delete(timers[0]);
  timer_delete(timers[1]);
  signal(SIGUSR1, SIG_IGN);
  signal(SIGUSR2, SIG_IGN);
  EXPECT_RISES(rounds, WAVES * (THREADS + 1) * ROUNDS);
  EXPECT_WRITE(noise, SIGUSR1, AT_LEAST_ONCE);
  EXPECT_WRITE(signals, signals, 1);
}
