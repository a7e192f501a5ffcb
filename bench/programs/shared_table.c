// 32 threads that each read all of one table: shared_table WORDS.
#include "common.h"

#include <pthread.h>

enum { kThreads = 32 };

static uint64_t *table;
static long words;
static pthread_barrier_t everyoneHasRead;

static void *readAll(void *result) {
  uint64_t checksum = 0;
  for (long i = 0; i < words; i++)
    checksum += table[i];
  *(uint64_t *)result = checksum;
  pthread_barrier_wait(&everyoneHasRead);
  return NULL;
}

int main(int argc, char **argv) {
  words = sizeArgument(argc, argv, 8 << 20);
  table = malloc(words * sizeof *table);
  require(table && pthread_barrier_init(&everyoneHasRead, NULL, kThreads) == 0, "allocation");
  uint64_t random = 1;
  for (long i = 0; i < words; i++)
    table[i] = nextRandom(&random);
  pthread_t threads[kThreads];
  uint64_t results[kThreads];
  for (int i = 0; i < kThreads; i++)
    require(pthread_create(&threads[i], NULL, readAll, &results[i]) == 0, "starting a thread");
  uint64_t checksum = 0;
  for (int i = 0; i < kThreads; i++) {
    pthread_join(threads[i], NULL);
    checksum = mix(checksum, results[i]);
  }
  return printChecksum(checksum);
}
