// Checks the ways to fork that skip the C library's handlers, and a daemon: parent and child each keep their accesses.
//
// also: static
#define _GNU_SOURCE
#include "../expect.h"
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { ROUNDS = 5000 };
volatile uint64_t cell;
static char clone_stack[1 << 18];

static NOINLINE int repeat(void *value) {
  for (int i = 0; i < ROUNDS; i++)
    cell = ADDRESS(value);
  EXPECT_WRITE(cell, ADDRESS(value), ROUNDS);
  return 0;
}

static void work_beside(pid_t child, uintptr_t value) {
  repeat((void *)(value + (child == 0)));
  if (child == 0)
    _exit(0);
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

int main(void) {
  work_beside(_Fork(), 0x7410);
  work_beside((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0), 0x7420);
  work_beside(clone(repeat, clone_stack + sizeof clone_stack, SIGCHLD, (void *)0x7431), 0x7430);

  int done[2];
  REQUIRE(pipe(done) == 0);
  const pid_t starter = fork();
  REQUIRE(starter > 0 || daemon(1, 1) == 0);
  work_beside(starter, 0x7440);
  close(done[1]);
  REQUIRE(read(done[0], done, 1) == 0);
}
