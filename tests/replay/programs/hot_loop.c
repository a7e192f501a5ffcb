// Counts in the file `counter`, which outlives it, until a timer kills it. Its loop logs nothing.
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv) {
  const int file = open("counter", O_RDWR | O_CREAT | O_TRUNC, 0600);
  if (file < 0 || ftruncate(file, sizeof(long)) != 0)
    return 1;
  volatile long *counter = mmap(NULL, sizeof *counter, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
  const struct itimerspec delay = {.it_value.tv_nsec = 1000 * strtol(argv[argc - 1], NULL, 10)};
  timer_t timer;
  if (counter == MAP_FAILED || timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer) != 0)
    return 1;
  *counter = 0x5eed0000;
  timer_settime(timer, 0, &delay, NULL);
  for (;;) {
    *counter = *counter + 1;
    *counter = *counter + 1;
    *counter = *counter + 1;
  }
}
