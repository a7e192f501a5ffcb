// Threads in phases, locks that share a line, and buffers that only the C library reads. The argument is the scenario.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { kTimes = 1000, kRounds = 50 };

static struct {
  _Alignas(64) volatile long first;
  volatile long second;
} counts;
static _Alignas(64) pthread_spinlock_t locks[2];
static pthread_barrier_t barrier;
static int rounds = 1;
static int overlaps;
static volatile long decoded;

static void countFirst(void) {
  for (int i = 0; i < kTimes; ++i)
    ++counts.first;
}

static void *countSecond(void *unused) {
  for (int i = 0; i < kTimes; ++i)
    ++counts.second;
  return unused;
}

static void *takeTurns(void *unused) {
  for (int round = 0; round < rounds; ++round) {
    pthread_barrier_wait(&barrier);
    countSecond(NULL);
    pthread_barrier_wait(&barrier);
  }
  return unused;
}

static void inPhases(void) {
  pthread_t other;
  pthread_barrier_init(&barrier, NULL, 2);
  pthread_create(&other, NULL, takeTurns, NULL);
  for (int round = 0; round < rounds; ++round) {
    if (!overlaps)
      countFirst();
    pthread_barrier_wait(&barrier);
    if (overlaps)
      countFirst();
    pthread_barrier_wait(&barrier);
  }
  pthread_join(other, NULL);
}

static void aroundJoin(void) {
  pthread_t other;
  countFirst();
  pthread_create(&other, NULL, countSecond, NULL);
  pthread_join(other, NULL);
  countFirst();
}

static void *useLock(void *lock) {
  for (int i = 0; i < kTimes; ++i) {
    pthread_spin_lock(lock);
    pthread_spin_unlock(lock);
  }
  return NULL;
}

static void neighbouringLocks(void) {
  pthread_t other;
  pthread_spin_init(&locks[0], 0);
  pthread_spin_init(&locks[1], 0);
  pthread_create(&other, NULL, useLock, (void *)&locks[0]);
  useLock((void *)&locks[1]);
  pthread_join(other, NULL);
}

__attribute__((noinline)) static char *filled(size_t size) {
  volatile char *block = malloc(size);
  for (size_t i = 0; i < size; ++i)
    block[i] = i + 1 < size ? 'a' : 0;
  return (char *)block;
}

int main(int argc, char **argv) {
  const char *scenario = argc > 1 ? argv[1] : "";
  if (!strcmp(scenario, "join")) {
    aroundJoin();
  } else if (!strcmp(scenario, "locks")) {
    neighbouringLocks();
  } else if (!strcmp(scenario, "output")) {
    char *blocks[] = {filled(100), filled(200), filled(300), filled(9000), filled(40)};
    if (write(STDOUT_FILENO, blocks[0], 100) < 0 || puts(blocks[1]) < 0)
      return 1;
    // No model says what this reads.
    decoded = a64l(blocks[2]);
    decoded = a64l(blocks[3]);
    for (int i = 0; i < 5; ++i)
      free(blocks[i]);
  } else {
    rounds = strcmp(scenario, "once") ? kRounds : 1;
    overlaps = !strcmp(scenario, "overlapping");
    inPhases();
  }
}
