// Checks that children forked by a timer's handler, wherever the parent stands, leave the parent's trace alone.
#define _GNU_SOURCE
#include "../expect.h"
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>

// NOLINTBEGIN(bugprone-signal-handler): the point of the test

enum { CHILDREN = 30, IN_TRACED_CODE = 10, ROUNDS = 1000 };
volatile uint64_t in_child, in_parent;
static volatile int children, is_child;

static void split(int number) {
  (void)number;
  children += 1;
  is_child = _Fork() == 0;
  if (!is_child && children < CHILDREN)
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, children < IN_TRACED_CODE ? 5000 : 200}}, 0);
}

int main(void) {
  signal(SIGALRM, split);
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 200}}, 0);
  char text[32] = "";
  // Only a fork in the middle of traced code leaves a gap, and later ones may all find the parent in snprintf.
  for (unsigned i = 0; children < IN_TRACED_CODE && !is_child; i++)
    ((volatile char *)text)[i % 32] += 1;
  for (unsigned i = 0; children < CHILDREN && !is_child; i++)
    for (int j = snprintf(text, sizeof text, "%u", i); j < 200; j++)
      ((volatile char *)text)[j % 32] += 1;
  REQUIRE(getpid() > 0);
  for (int i = 0; i < ROUNDS; i++)
    *(is_child ? &in_child : &in_parent) = 0x72;
  if (is_child)
    return 0;
  for (int status = 0; wait(&status) > 0;)
    REQUIRE(status == 0);
  EXPECT_WRITE(in_child, 0x72, CHILDREN * ROUNDS);
  EXPECT_WRITE(in_parent, 0x72, ROUNDS);
  EXPECT_INCOMPLETE();
}
// NOLINTEND(bugprone-signal-handler)
