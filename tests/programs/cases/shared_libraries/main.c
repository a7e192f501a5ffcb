// Checks calls into and out of a traced shared library, its constructor and destructor, and a function it loses.
#include "../../expect.h"

enum { ROUNDS = 500 };
extern volatile uint64_t counter;
volatile uint64_t innermost;

void call_back(void (*function)(void));

void hook(void) { counter += 1; }

static void called(void) { innermost = 0x81; }

int main(void) {
  for (int i = 0; i < ROUNDS; i++)
    call_back(called);
  EXPECT_RISES(counter, 3 * ROUNDS + 2);
  EXPECT_STACK(innermost, 0x81, "called call_back main");
}
