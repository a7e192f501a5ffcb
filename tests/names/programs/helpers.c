#include "data.h"

#include <stdlib.h>

static int count;

void *xmalloc(unsigned long bytes) {
  void *block = malloc(bytes);
  if (!block)
    abort();
  ++count; // count@helpers.c:5 | int
  keep(&count);
  return block;
}

void keep(const void *pointer) { __asm__ volatile("" : : "r"(pointer) : "memory"); }
