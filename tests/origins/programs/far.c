// A value that waits, in a register and then in memory, while many epochs pass; and one that a child inherits.
#include <sys/wait.h>
#include <unistd.h>

volatile long seed, noise, result, inherited;

__attribute__((noinline)) static long churn(long rounds) {
  for (long i = 0; i < rounds; ++i)
    noise = i;
  return 5; // @churned
}

__attribute__((noinline)) void hold(long value, long rounds) {
  churn(rounds);
  result = value; // @result
}

int main(void) {
  seed = 2468;          // @constant
  hold(seed, 40000000); // @hold
  if (fork() == 0) {
    inherited = result;
    _exit(0);
  }
  wait(NULL);
  return 0;
}
