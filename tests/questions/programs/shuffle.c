// Reads and writes an arena at random, in every size and alignment: shuffle alone|threads|fork SEED STEPS.
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kArenaBytes = 96, kLongest = 24, kThreads = 3 };

// It straddles a page, and so two lines of the index.
static _Alignas(4096) unsigned char pages[8192];
static unsigned char *const arena = pages + 4096 - 40;
static void *(*volatile untracedFill)(void *, int, size_t) = memset;
static volatile uint64_t sink;
static uint64_t state;
static long steps;
static long stepsTaken;
static sem_t turns[kThreads];

static uint64_t pick(uint64_t bound) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (state >> 33) % bound;
}

#define ACCESS(type)                                                                                                   \
  do {                                                                                                                 \
    typedef __typeof__(type) __attribute__((aligned(1), may_alias)) Loose;                                             \
    if (writes)                                                                                                        \
      *(volatile Loose *)at = (type)(pick(4) * 0x0101010101010101u + pick(3));                                         \
    else                                                                                                               \
      sink = *(volatile Loose *)at;                                                                                    \
  } while (0)

// Long stretches only read, so that whole epochs do.
static void step(long number) {
  const int quiet = number / 150 % 3 != 0;
  const int writes = !quiet && pick(3) == 0;
  unsigned char *at = arena + pick(kArenaBytes - kLongest);
  const uint64_t kind = pick(quiet ? 200 : 24);
  if (kind == 0)
    untracedFill(at, (int)pick(4), 1 + pick(8));
  else if (kind == 1 && !quiet)
    memmove(at, arena + pick(kArenaBytes - kLongest), 1 + pick(kLongest));
  else if (kind == 2 && !quiet)
    memset(at, (int)pick(4), 1 + pick(kLongest));
  else if (kind % 4 == 0)
    ACCESS(uint8_t);
  else if (kind % 4 == 1)
    ACCESS(uint16_t);
  else if (kind % 4 == 2)
    ACCESS(uint32_t);
  else
    ACCESS(uint64_t);
}

static void work(void) {
  for (long number = 0; number < steps; number++)
    step(number);
}

// The seed decides whose turn comes next, so the scheduler has no say in the order of the accesses.
static void *takeTurns(void *own) {
  while (sem_wait(own) == 0 && stepsTaken < kThreads * steps) {
    for (uint64_t left = 1 + pick(40); left > 0; left--)
      step(stepsTaken++ / kThreads);
    sem_post(&turns[pick(kThreads)]);
  }
  for (int i = 0; i < kThreads; i++)
    sem_post(&turns[i]);
  return NULL;
}

int main(int argc, char **argv) {
  if (argc != 4)
    return 2;
  state = strtoull(argv[2], NULL, 10);
  steps = strtol(argv[3], NULL, 10);
  printf("%p\n", (void *)arena);
  fflush(stdout);
  if (strcmp(argv[1], "threads") == 0) {
    pthread_t threads[kThreads];
    for (int i = 0; i < kThreads; i++)
      sem_init(&turns[i], 0, i == 0);
    for (int i = 0; i < kThreads; i++)
      pthread_create(&threads[i], NULL, takeTurns, &turns[i]);
    for (int i = 0; i < kThreads; i++)
      pthread_join(threads[i], NULL);
    return 0;
  }
  work();
  if (strcmp(argv[1], "fork") == 0) {
    int ready[2];
    char token = 0;
    if (pipe(ready) != 0)
      return 1;
    // The child starts only when the parent has gone on to write what the child must not inherit.
    const pid_t child = fork();
    if (child == 0 && read(ready[0], &token, 1) != 1)
      return 1;
    state += child == 0;
    steps = child == 0 ? 30 : steps;
    work();
    if (child != 0 && (write(ready[1], &token, 1) != 1 || wait(NULL) != child))
      return 1;
  }
  return 0;
}
