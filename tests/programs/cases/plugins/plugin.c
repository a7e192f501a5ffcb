#include <stdint.h>

#ifndef VALUE
#define VALUE 0
#endif

// Its first use in a thread allocates, in the middle of this function.
static _Thread_local volatile uint64_t calls[1024];

void run(volatile uint64_t *cell) {
  *cell = *cell * 0 + VALUE;
  calls[VALUE % 1024] += cell[1];
}
