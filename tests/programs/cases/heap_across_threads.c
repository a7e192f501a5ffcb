// Checks the order of blocks that one thread allocates and another releases, with no traced access in between.
//
// flags: --memreel-skip=churn
#include "../expect.h"
#include <pthread.h>

enum { THREADS = 4, ROUNDS = 20000, SLOTS = 16 };
static void *slots[SLOTS];
void *volatile last;

// Every trace is checked for blocks that are allocated twice, or released before they are allocated.
static void *churn(void *unused) {
  for (size_t i = 0; i < ROUNDS; i++) {
    void *block = __atomic_exchange_n(&slots[i % SLOTS], malloc(i % 100 ? 24 + i % 2000 : 200000), __ATOMIC_SEQ_CST);
    free(i % 7 ? block : realloc(block, 3000));
  }
  return unused;
}

int main(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++)
    REQUIRE(pthread_create(&threads[i], 0, churn, 0) == 0);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], 0);
  EXPECT_HEAP(Allocate, last = malloc(4321), 4321, __LINE__);
}
