#include <memreel/memreel.h>

static void never_traced(volatile long *count) { *count = 0x5702; }

void restock(volatile long *count) {
  memreel_mark("restocking");
  never_traced(count);
  *count = 0x5703;
}
