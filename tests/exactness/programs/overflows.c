// overflows REGION HOW BYTES: writes that many bytes to a buffer of 16, then goes on as far as it can.
// Prints where the buffer is. Its log hook keeps nothing in memory that an overflow could reach.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { kBufferBytes = 16, kMostBytes = 8192 };

void _TraceMemory(void *address, uint64_t value, int isLoad) {
  char line[96];
  const int length = snprintf(line, sizeof line, "[%s value 0x%lx %s address %p\n",
                              isLoad ? "Read] Read" : "Write] Wrote", value, isLoad ? "from" : "to", address);
  if (write(2, line, length) != length)
    _exit(99);
}

static const char kSource[kMostBytes] = {[0 ... kMostBytes - 1] = 'A'};
char initialised[kBufferBytes] = "text";
char zeroed[kBufferBytes];

/// Also keeps the optimiser from knowing how large the buffer is.
static __attribute__((noinline)) char *announce(char *buffer) {
  char line[32];
  if (write(1, line, snprintf(line, sizeof line, "%p\n", (void *)buffer)) < 0)
    _exit(99);
  __asm__("" : "+r"(buffer));
  return buffer;
}

static __attribute__((noinline)) void fillInCallee(volatile char *buffer, long bytes) {
  for (long i = 0; i < bytes; i++)
    buffer[i] = 'A';
}

static inline __attribute__((always_inline)) void overflow(char *buffer, char how, long bytes) {
  if (how == 'c')
    fillInCallee(buffer, bytes);
  else if (how == 'm')
    memcpy(buffer, kSource, bytes);
  else
    for (long i = 0; i < bytes; i++)
      ((volatile char *)buffer)[i] = 'A';
}

static __attribute__((noinline)) int inFrame(char how, long bytes) {
  char buffer[kBufferBytes];
  overflow(announce(buffer), how, bytes);
  return getpid() > 0 ? buffer[1] : 0;
}

/// Gives the overflow frames to run through, each with a value to come back to.
static __attribute__((noinline)) int nested(int depth, char how, long bytes) {
  volatile int mine = depth;
  const int inner = depth > 0 ? nested(depth - 1, how, bytes) : inFrame(how, bytes);
  return inner + mine;
}

/// Runs for the first time after the overflow, so the runtime has yet to learn of it.
__attribute__((noinline)) void afterwards(volatile int *cell) { *cell = 0x600d; }

int main(int argc, char **argv) {
  const char region = argv[1][0];
  const char how = argv[2][0];
  const long bytes = strtol(argv[argc - 1], NULL, 10);
  char *block = malloc(kBufferBytes);
  void *volatile neighbour = malloc(kBufferBytes);
  if (region == 's')
    nested(30, how, bytes);
  else
    overflow(announce(region == 'h' ? block : region == 'd' ? initialised : zeroed), how, bytes);
  volatile int cell;
  afterwards(&cell);
  free(neighbour);
  free(block);
  _exit(0);
}
