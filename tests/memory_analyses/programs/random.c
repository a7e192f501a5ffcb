// Random accesses and allocations, from the seed in the last argument.
#include "scenario.h"

#include <memreel/memreel.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define UNALIGNED(type) volatile __attribute__((aligned(1))) type
typedef UNALIGNED(uint16_t) Two;
typedef UNALIGNED(uint32_t) Four;
typedef UNALIGNED(uint64_t) Eight;

static char arena[1 << 16] __attribute__((aligned(64)));
static unsigned seed;

/// Its state is the C library's, and so adds no accesses.
static unsigned below(unsigned end) { return random() % end; }

/// Touches at most 100 bytes. Few values, so that they often repeat.
static void touch(char *at) {
  const unsigned value = below(4) == 0;
  switch (below(12)) {
  case 0:
    *(volatile char *)at = (char)value;
    break;
  case 1:
    *(Two *)at = value;
    break;
  case 2:
    *(Four *)at = value;
    break;
  case 3:
    *(Eight *)at = value;
    break;
  case 4:
    memset(at, (int)value, 1 + below(100));
    break;
  case 5:
    memmove(at, at + below(50), 1 + below(50));
    break;
  case 6:
    (void)*(volatile char *)at;
    break;
  case 7:
    (void)*(Two *)at;
    break;
  case 8:
  case 9:
    (void)*(Four *)at;
    break;
  default:
    (void)*(Eight *)at;
  }
}

SCENARIO scattered(void) {
  for (int i = 0; i < 3000; i++)
    touch(arena + below(1U << (4 + below(12))) / (1 + seed % 2 * 3) * (1 + seed % 2 * 3));
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;

static void *takeTurns(void *unused) {
  for (int round = 0; round < 40; round++) {
    pthread_barrier_wait(&barrier);
    pthread_mutex_lock(&mutex);
    for (unsigned left = below(10); left > 0; left--)
      touch(arena + below(300));
    pthread_mutex_unlock(&mutex);
  }
  return unused;
}

SCENARIO threaded(void) {
  pthread_t threads[3];
  pthread_barrier_init(&barrier, NULL, 3);
  for (int i = 0; i < 3; i++)
    pthread_create(&threads[i], NULL, takeTurns, NULL);
  for (int i = 0; i < 3; i++)
    pthread_join(threads[i], NULL);
}

static sem_t done;

static void *hammer(void *unused) {
  volatile int *slot = (volatile int *)arena + 4 * (size_t)below(12);
  const unsigned writes = below(3);
  for (unsigned left = 1 + below(200); left > 0; left--)
    if (writes)
      *slot = 1;
    else
      (void)*slot;
  sem_post(&done);
  return unused;
}

// Each thread ends before the next starts, but none is joined until then, so they could have run together.
SCENARIO hammering(void) {
  pthread_t threads[10];
  sem_init(&done, 0, 0);
  for (int i = 0; i < 10; i++) {
    pthread_create(&threads[i], NULL, hammer, NULL);
    sem_wait(&done);
  }
  for (int i = 0; i < 10; i++)
    pthread_join(threads[i], NULL);
}

// Marks tell a model what was allocated and freed.
SCENARIO allocating(void) {
  static char *blocks[16];
  char note[64];
  for (int i = 0; i < 1500; i++) {
    char **slot = &blocks[below(16)];
    char *block = *slot;
    if (!block) {
      const unsigned size = 200 + below(300);
      const unsigned site = below(2);
      if (site == 0)
        block = keep(malloc(size)); // site 0
      else
        block = keep(aligned_alloc(8, size)); // site 1
      memreel_mark(snprintf(note, sizeof note, "%p %u %u", block, size, site) > 0 ? note : "");
      *slot = block;
    } else if (below(3) == 0) {
      free(block);
      memreel_mark(snprintf(note, sizeof note, "%p", block) > 0 ? note : "");
      *slot = NULL;
    } else {
      touch(block + below(100));
    }
  }
}

int main(int argc, char **argv) {
  const char *name = argv[argc - 2];
  seed = strtoul(argv[argc - 1], NULL, 10);
  srandom(seed);
  OFFER(scattered);
  OFFER(threaded);
  OFFER(hammering);
  OFFER(allocating);
  return 0;
}
