// Checks a handler that makes a page accessible and returns: the access that faulted happens once.
#include "../expect.h"
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

// NOLINTBEGIN(bugprone-signal-handler): the point of the test

enum { ROUNDS = 100, BYTES = 1 << 16 };
volatile uint64_t faults;
static volatile uint64_t *page;

static void mend(int number) {
  (void)number;
  faults += 1;
  mprotect((void *)page, BYTES, PROT_READ | PROT_WRITE);
}

int main(void) {
  page = mmap(0, BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  signal(SIGSEGV, mend);
  for (int i = 0; i < ROUNDS; i++) {
    *page += 1;
    mprotect((void *)page, BYTES, PROT_NONE);
    __atomic_fetch_add(page, 1, __ATOMIC_SEQ_CST);
    mprotect((void *)page, BYTES, PROT_READ);
    memset((void *)(page + 8), i, 1000 + i);
    mprotect((void *)page, BYTES, PROT_READ);
  }
  EXPECT_RISES(*page, 2 * ROUNDS);
  EXPECT_RISES(faults, 3 * ROUNDS);
  EXPECT_LAST(page[8], 0x0101010101010101 * (ROUNDS - 1));
  EXPECT_STOP(Settled, 0, 0);
}
// NOLINTEND(bugprone-signal-handler)
