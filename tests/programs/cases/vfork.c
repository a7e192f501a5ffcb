// Checks children of vfork that run traced code and reset the signal actions, which must stay as they are here.
//
// also: static plain
#include "../expect.h"
#include <signal.h>
#include <sys/wait.h>

enum { CHILDREN = 5, ROUNDS = 2000 };
volatile uint64_t cell, handled;

static void count(int number) { handled += number == SIGUSR1; }

static NOINLINE void repeat(uint64_t value) {
  for (int i = 0; i < ROUNDS; i++)
    cell = value;
}

static NOINLINE void run_child(void) {
  REQUIRE(signal(SIGUSR1, _exit) == count);
  repeat(0x7501);
  execl("/bin/true", "true", (char *)0);
  _exit(1);
}

int main(void) {
  signal(SIGUSR1, count);
  for (volatile int i = 0; i < CHILDREN; i++) {
    const pid_t child = vfork(); // NOLINT(bugprone-*): the point of the test
    if (child == 0)
      run_child();
    repeat(0x7502);
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    raise(SIGUSR1);
  }
  EXPECT_WRITE(cell, 0x7501, CHILDREN * ROUNDS);
  EXPECT_WRITE(cell, 0x7502, CHILDREN * ROUNDS);
  EXPECT_RISES(handled, CHILDREN);
}
