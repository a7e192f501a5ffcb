// The callbacks of -fsanitize-coverage=trace-loads,trace-stores. At exit they write how many there were of each size.
#include <stdio.h>
#include <unistd.h>

#ifndef MOST_ACCESSES
#define MOST_ACCESSES 1000000000
#endif

enum { kSizes = 5, kTooLongStatus = 77 };

static long counts[2][kSizes];
static long total;

static void count(int isStore, int sizeBits) {
  ++counts[isStore][sizeBits];
  if (++total > MOST_ACCESSES)
    _exit(kTooLongStatus);
}

#define CALLBACKS(size)                                                                                                \
  void __sanitizer_cov_load##size(void) { count(0, __builtin_ctz(size)); }                                             \
  void __sanitizer_cov_store##size(void) { count(1, __builtin_ctz(size)); }
CALLBACKS(1)
CALLBACKS(2)
CALLBACKS(4)
CALLBACKS(8)
CALLBACKS(16)

__attribute__((destructor)) static void report(void) {
  for (int bits = 0; bits < kSizes; ++bits)
    fprintf(stderr, "%d bytes: %ld reads, %ld writes\n", 1 << bits, counts[0][bits], counts[1][bits]);
}
