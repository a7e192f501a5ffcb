// Runs for just under 2^25 ticks. With an argument it goes over a large random array again and again, and only the
// first pass has to be logged. Without one it asks for random bytes throughout, and so logs at a steady rate.
#include <sys/random.h>

enum { kCells = 1 << 19, kLoads = 28 << 20, kLoadsInTurn = 256, kFewCells = 16 };

static long cells[kCells];

int main(int argc, char **argv) {
  (void)argv;
  const long used = argc > 1 ? kCells : kFewCells;
  const volatile long *const source = cells;
  for (long i = 0; i < kLoads; ++i) {
    if ((argc > 1 ? i : i % kLoadsInTurn) == 0 && getrandom(cells, used * sizeof *cells, 0) < 0)
      return 1;
    (void)source[i % used];
  }
  return 0;
}
