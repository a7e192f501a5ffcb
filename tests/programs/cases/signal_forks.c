// Checks a fork in a handler, from which both processes return to the call that was interrupted.
#include "../expect.h"
#include <signal.h>
#include <sys/wait.h>

enum { ROUNDS = 5000 };
volatile uint64_t cell;
static volatile pid_t child;

static void repeat(uint64_t value) {
  for (int i = 0; i < ROUNDS; i++)
    cell = value;
  EXPECT_WRITE(cell, value, ROUNDS);
}

static void split(int number) {
  (void)number;
  child = fork();
  repeat(child ? 0x7102 : 0x7103);
}

int main(void) {
  signal(SIGUSR1, split);
  repeat(0x7101);
  raise(SIGUSR1);
  repeat(child ? 0x7104 : 0x7105);
  int status = 0;
  REQUIRE(child == 0 || (waitpid(child, &status, 0) == child && status == 0));
}
