/* Long enough to be exported in parts, and for an export to be still at work when it is interrupted. */
#include <stdlib.h>

enum { kLaps = 100, kLapSteps = 1000000 };

volatile char laps[kLaps];

static void finishLap(int lap) { laps[lap] = 1; }

int main(void) {
  volatile long *cells = malloc(2 * sizeof *cells);
  for (int lap = 0; lap < kLaps; ++lap) {
    for (long i = 0; i < kLapSteps; ++i)
      *cells = i;
    finishLap(lap);
  }
  free((void *)cells);
  return 0;
}
