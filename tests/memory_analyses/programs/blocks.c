#include "scenario.h"

#include <memreel/memreel.h>
#include <stdio.h>
#include <stdlib.h>

struct Node {
  long key;
  long value;
};

__attribute__((noinline)) static volatile struct Node *makeNode(void) {
  volatile struct Node *node = malloc(sizeof *node); // node
  node->key = 1;
  return node;
}

SCENARIO mixed(void) {
  memreel_mark("start");
  volatile long *table = keep(malloc(800)); // table
  for (int i = 0; i < 100; i++)
    table[i] = i;
  for (int i = 0; i < 10; i++) {
    volatile struct Node *node = makeNode(); // passing
    node->value = node->key;
    free((void *)node);
  }
  memreel_mark("leaks");
  for (int i = 0; i < 3; i++)
    (void)makeNode()->key;  // leaking
  free(keep(malloc(1000))); // unused
  free((void *)table);
}

SCENARIO resized(void) {
  free(keep(calloc(10, 10)));              // zeroed
  volatile char *block = keep(malloc(16)); // small
  void *fence = keep(malloc(16));
  block[0] = 1;
  block = keep(realloc((void *)block, 4096)); // grown
  (void)block[0];
  free((void *)block);
  free(fence);
}

SCENARIO pooled(void) {
  char *arena = keep(malloc(1024)); // arena
  for (long i = 0; i < 4; i++) {
    memreel_allocated(arena + 32 * i, 32); // part
    ((volatile char *)arena)[32 * i] = 1;
  }
  memreel_released(arena);
  free(arena);
}

SCENARIO churn(void) {
  for (int i = 0; i < 2000; i++) {
    volatile struct Node *node = makeNode();
    (void)node->key;
    free((void *)node);
  }
}

SCENARIO prints(void) { puts(keep("The C library keeps a buffer for this.")); }

int main(int argc, char **argv) {
  const char *name = argv[argc - 1];
  OFFER(mixed);
  OFFER(resized);
  OFFER(pooled);
  OFFER(churn);
  OFFER(prints);
  return 0;
}
