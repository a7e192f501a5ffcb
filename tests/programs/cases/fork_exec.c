// Checks that a parent, its forked child and the image the child executes each have their accesses recorded once.
//
// needs: native
#include "../expect.h"
#include <sys/wait.h>

enum { ROUNDS = 10000 };
volatile uint64_t cell;

static void repeat(uint64_t value) {
  for (int i = 0; i < ROUNDS; i++)
    cell = value;
  EXPECT_WRITE(cell, value, ROUNDS);
}

int main(int argc, char **argv) {
  if (argc > 1) {
    repeat(0x7904);
    return 4;
  }
  repeat(0x7901);
  pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    repeat(0x7903);
    execl(argv[0], argv[0], "second image", (char *)0);
    _exit(1);
  }
  repeat(0x7902);
  int status;
  REQUIRE(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 4);
  repeat(0x7905);
}
