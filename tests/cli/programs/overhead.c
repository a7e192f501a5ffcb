// Each loop logs for one reason, or not at all.
#include <stdlib.h>

enum { kRounds = 1000 };
static volatile unsigned preset[kRounds] = {[0 ... kRounds - 1] = 7};
static volatile unsigned sink;
static volatile long double wide = 1;

int main(void) {
  for (int i = 0; i < kRounds; i++)
    sink = preset[i]; // first reads
  for (int i = 0; i < kRounds; i++)
    sink = preset[i]; // second reads
  for (int i = 0; i < 2 * kRounds; i++)
    sink = (unsigned)random();
  for (int i = 0; i < 3 * kRounds; i++)
    wide = wide + 1;
  return 0;
}
