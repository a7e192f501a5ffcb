#include <stdint.h>

void raise_counter(volatile uint64_t *counter) { *counter += 1; }
