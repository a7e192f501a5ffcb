// Forks a child into a PID namespace of its own. Exits with 77 if that is not allowed.
#define _GNU_SOURCE
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile unsigned counter;

int main(void) {
  if (unshare(CLONE_NEWPID) != 0 && unshare(CLONE_NEWUSER | CLONE_NEWPID) != 0)
    return 77;
  if (fork() == 0) {
    for (int i = 0; i < 1000000; i++)
      counter = counter + 1;
    return counter == 1000000 ? 42 : 1;
  }
  int status = 0;
  wait(&status);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 2;
}
