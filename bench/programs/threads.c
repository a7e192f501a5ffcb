// Independent threads that each shuffle a table of their own: threads STEPS [LIVE [WAVES]].
// LIVE threads run at the same time, each for STEPS steps of four accesses, and this repeats WAVES times.
#include "common.h"

#include <pthread.h>

enum { kTableSize = 1024 };

typedef struct {
  pthread_t thread;
  uint64_t seed;
  uint64_t checksum;
} Worker;

static long steps;
static pthread_barrier_t everyoneIsLive;

static void *shuffle(void *argument) {
  Worker *worker = argument;
  uint32_t table[kTableSize];
  for (uint32_t i = 0; i < kTableSize; i++)
    table[i] = i;
  pthread_barrier_wait(&everyoneIsLive);
  uint64_t random = worker->seed;
  for (long left = steps; left > 0; left--) {
    const uint32_t pick = nextRandom(&random);
    uint32_t *a = &table[pick % kTableSize], *b = &table[pick / kTableSize % kTableSize];
    const uint32_t held = *a;
    *a = *b;
    *b = held;
  }
  uint64_t checksum = 0;
  for (uint32_t i = 0; i < kTableSize; i++)
    checksum = mix(checksum, table[i]);
  worker->checksum = checksum;
  return NULL;
}

int main(int argc, char **argv) {
  steps = sizeArgument(argc, argv, 250000000);
  const long live = argc > 2 ? sizeArgument(argc - 1, argv + 1, 1) : 1;
  const long waves = argc > 3 ? sizeArgument(argc - 2, argv + 2, 1) : 1;
  Worker *workers = calloc(live, sizeof *workers);
  require(workers && pthread_barrier_init(&everyoneIsLive, NULL, live) == 0, "allocation");
  uint64_t checksum = 0;
  for (long wave = 0; wave < waves; wave++) {
    for (long i = 0; i < live; i++) {
      workers[i].seed = wave * live + i;
      require(pthread_create(&workers[i].thread, NULL, shuffle, &workers[i]) == 0, "starting a thread");
    }
    for (long i = 0; i < live; i++) {
      pthread_join(workers[i].thread, NULL);
      checksum = mix(checksum, workers[i].checksum);
    }
  }
  free(workers);
  return printChecksum(checksum);
}
