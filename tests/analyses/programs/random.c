// Random accesses of many sizes, from threads that take turns. The arguments are a seed and the number of threads.
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { kBytes = 12 << 10, kTurns = 24, kAccessesInTurn = 150, kMaxThreads = 4 };
typedef uint64_t Unaligned __attribute__((aligned(1)));

static _Alignas(4096) char memory[kBytes + 1024];
static sem_t mayGo[kMaxThreads];
static long threadCount;
static uint64_t seed;

static uint32_t below(uint64_t *state, uint32_t limit) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(*state >> 33) % limit;
}

__attribute__((noinline)) static void reader(const char *at, uint32_t kind) {
  if (kind == 0)
    (void)*(const volatile char *)at;
  else
    (void)*(const volatile Unaligned *)at;
}

__attribute__((noinline)) static void writer(char *at, uint32_t kind) {
  if (kind == 0)
    *(volatile char *)at = 1;
  else
    *(volatile Unaligned *)at = kind;
}

__attribute__((noinline)) static void copier(char *to, const char *from, uint32_t size) { memmove(to, from, size); }

static void takeTurn(uint64_t state) {
  uint32_t at = below(&state, kBytes);
  for (int i = 0; i < kAccessesInTurn; i++) {
    // Mostly nearby, so that there are hits as well as misses.
    at = below(&state, 4) == 0 ? below(&state, kBytes) : (at + below(&state, 96)) % kBytes;
    const uint32_t choice = below(&state, 20);
    if (choice == 0)
      copier(memory + at, memory + below(&state, kBytes), 1 + below(&state, 700));
    else if (choice < 7)
      writer(memory + at, choice % 2);
    else
      reader(memory + at, choice % 2);
  }
}

// Threads access memory only in their turns, so there is one order in which a cache can see it.
static void *work(void *number) {
  for (long mine = (long)number; mine < kTurns;) {
    sem_wait(&mayGo[(long)number]);
    takeTurn(seed * 1000 + mine);
    const long next = (mine + 1) % threadCount;
    mine += threadCount;
    sem_post(&mayGo[next]);
  }
  return NULL;
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  seed = strtol(argv[1], NULL, 10);
  threadCount = strtol(argv[2], NULL, 10);
  for (long i = 0; i < threadCount; i++)
    sem_init(&mayGo[i], 0, 0);
  pthread_t thread;
  for (long i = 1; i < threadCount; i++)
    pthread_create(&thread, NULL, work, (void *)i);
  sem_post(&mayGo[0]);
  work(NULL);
  pthread_exit(NULL);
}
