// Checks an untraced library that catches faults of traced code by jumping out of its own handler, again and again.
#include "../../expect.h"
#include <signal.h>

enum { ROUNDS = 100, PAGES_OF_ONE_STREAM = 20000 };
volatile uint64_t counter, never;
static volatile uint64_t *volatile nowhere = (uint64_t *)0x40;

void repeat_guarded(void (*function)(void), int times);

static void fault(void) {
  counter += 1;
  never = *nowhere;
}

int main(void) {
  const long pages = address_space_in_use();
  repeat_guarded(fault, ROUNDS);
  counter += 1;
  REQUIRE(address_space_in_use() < pages + 3 * PAGES_OF_ONE_STREAM);
  EXPECT_RISES(counter, ROUNDS + 1);
  EXPECT_NO_CERTAIN_WRITE(never, 0);
  EXPECT_STOP(Fault, SIGSEGV, nowhere);
}
