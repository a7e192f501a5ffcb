// Checks that functions which are skipped leave no accesses, whether they call traced ones or are called by them.
//
// flags: --memreel-skip=hidden_*
#include "../expect.h"

volatile uint64_t seen, unseen;

static NOINLINE void shown(void) { seen += 1; }

static void hidden_caller(void) {
  unseen += 1;
  shown();
  unseen += 1;
}

int main(void) {
  for (int i = 0; i < 100; i++) {
    hidden_caller();
    shown();
  }
  EXPECT_RISES(seen, 200);
  EXPECT_RISES(unseen, 0);
}
