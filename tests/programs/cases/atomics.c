// Checks that atomic updates record the old and the new value and stay atomic, and that a failed compare-exchange only
// reads.
#include "../expect.h"
#include <pthread.h>

enum { THREADS = 4, ROUNDS = 5000, START = 0x75100000 };
volatile uint32_t cell = 0x7500;
volatile uint64_t tickets = START;

static void *take_tickets(void *unused) {
  for (int i = 0; i < ROUNDS; i++)
    __atomic_fetch_add(&tickets, 1, __ATOMIC_RELAXED);
  return unused;
}

int main(void) {
  REQUIRE(__sync_fetch_and_add(&cell, 0x11) == 0x7500);
  REQUIRE(__sync_val_compare_and_swap(&cell, 0x7511, 0x7522) == 0x7511);
  REQUIRE(__sync_val_compare_and_swap(&cell, 0x7511, 0x75ff) == 0x7522);
  REQUIRE(__atomic_exchange_n(&cell, 0x7533, __ATOMIC_SEQ_CST) == 0x7522);
  REQUIRE(__atomic_fetch_nand(&cell, 0xff00, __ATOMIC_SEQ_CST) == 0x7533);
  EXPECT_READ(cell, 0x7500, 1);
  EXPECT_WRITE(cell, 0x7511, 1);
  EXPECT_READ(cell, 0x7511, 1);
  EXPECT_WRITE(cell, 0x7522, 1);
  EXPECT_READ(cell, 0x7522, 2);
  EXPECT_WRITE(cell, 0x75ff, 0);
  EXPECT_WRITE(cell, 0x7533, 1);
  EXPECT_LAST(cell, ~0x7500u);

  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++)
    REQUIRE(pthread_create(&threads[i], 0, take_tickets, 0) == 0);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], 0);
  REQUIRE(tickets == START + THREADS * ROUNDS);
  for (int i = 0; i < THREADS * ROUNDS; i += 7) {
    EXPECT_READ(tickets, START + i, 1);
    EXPECT_WRITE(tickets, START + i + 1, 1);
  }
}
