// Random accesses of many sizes, from threads that take turns. The arguments are a seed and the number of threads.
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { kBytes = 12 << 10, kTurns = 24, kAccessesInTurn = 150, kMaxThreads = 4 };
typedef uint64_t Unaligned __attribute__((aligned(1)));

static _Alignas(4096) char memory[kBytes + 1024];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static long turn, threadCount;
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

static void *work(void *number) {
  for (long mine = (long)number; mine < kTurns; mine += threadCount) {
    pthread_mutex_lock(&mutex);
    while (turn != mine)
      pthread_cond_wait(&changed, &mutex);
    takeTurn(seed * 1000 + mine);
    turn++;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&mutex);
  }
  return NULL;
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  seed = strtol(argv[1], NULL, 10);
  threadCount = strtol(argv[2], NULL, 10);
  pthread_t threads[kMaxThreads];
  for (long i = 1; i < threadCount; i++)
    pthread_create(&threads[i], NULL, work, (void *)i);
  work(NULL);
  for (long i = 1; i < threadCount; i++)
    pthread_join(threads[i], NULL);
  return 0;
}
