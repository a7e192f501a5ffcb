// Checks the order of handlers that interrupt one another, on the thread's stack and on an alternate one.
//
// also: static plain
#include "../expect.h"
#include <signal.h>

enum { ROUNDS = 100, DEPTH = 6 };
volatile uint64_t counter, innermost;
static char alternate[1 << 18];
static int depth;

static NOINLINE void reach_bottom(void) { innermost = 0x51; }

static void handler(int number) {
  const int on_alternate = ADDRESS(&number) - ADDRESS(alternate) < sizeof alternate;
  REQUIRE(on_alternate == (depth >= DEPTH / 2));
  counter += 1;
  if (++depth < DEPTH)
    raise(depth < DEPTH / 2 ? SIGUSR1 : SIGUSR2);
  else
    reach_bottom();
  depth--;
  counter += 1;
}

int main(void) {
  REQUIRE(sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, 0) == 0);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_NODEFER}, 0);
  sigaction(SIGUSR2, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_NODEFER | SA_ONSTACK}, 0);
  for (int i = 0; i < ROUNDS; i++) {
    counter += 1;
    raise(SIGUSR1);
  }
  EXPECT_RISES(counter, ROUNDS * (2 * DEPTH + 1));
  EXPECT_STACK(innermost, 0x51, "reach_bottom handler");
  EXPECT_THREADS(1);
}
