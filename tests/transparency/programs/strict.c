// Works under seccomp's strict mode, in which any system call but read, write and exit kills it.
#include <linux/seccomp.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

volatile unsigned cells[1 << 16];

__attribute__((noinline)) void work(unsigned round) {
  void *volatile block = malloc(100);
  for (unsigned i = 0; i < 1000; i++)
    cells[(round * 7919 + i) % (1 << 16)] += i;
  free(block);
}

int main(void) {
  void *volatile first = malloc(100); // the allocator gets its memory while it can
  free(first);
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0)
    return 2;
  for (unsigned round = 0; round < 20000; round++)
    work(round);
  syscall(SYS_exit, write(1, "done\n", 5) != 5);
}
