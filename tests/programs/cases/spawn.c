// Checks children started by posix_spawn, system and popen, and the order of processes that share a page.
//
// needs: native
// also: static
#include "../expect.h"
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

extern char **environ;

int main(int argc, char **argv) {
  const int file = open("counter", O_RDWR | O_CREAT | (argc > 1 ? 0 : O_TRUNC), 0600);
  REQUIRE(ftruncate(file, 8) == 0);
  volatile uint64_t *counter = mmap((void *)0x7600000000, 8, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  REQUIRE(ADDRESS(counter) == 0x7600000000);
  *counter += 1;
  if (argc > 1)
    return 0;
  pid_t child = 0;
  REQUIRE(posix_spawn(&child, argv[0], 0, 0, (char *[]){argv[0], "child", 0}, environ) == 0 && wait(0) == child);
  *counter += 1;
  // NOLINTBEGIN(bugprone-command-processor): the point of the test
  REQUIRE(system("./prog child") == 0);
  *counter += 1;
  REQUIRE(pclose(popen("./prog child", "r")) == 0);
  // NOLINTEND(bugprone-command-processor)
  *counter += 1;
  EXPECT_RISES(*counter, 7);
  EXPECT_THREADS(4);
}
