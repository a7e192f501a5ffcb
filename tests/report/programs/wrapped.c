// Blocks that come through a wrapper, and a store that the compiler gives no line. Tests look lines up by comments.
#include <stdlib.h>

long table[2][4096];
void *volatile kept;

__attribute__((noinline)) static void *allocate(size_t size) {
  void *block = malloc(size);
  if (!block)
    abort();
  return block;
}

__attribute__((noinline)) static void churn(void) {
  for (int i = 0; i < 2000; ++i) {
    kept = allocate(16); // churn
    *(volatile char *)kept = 1;
    (void)*(volatile char *)kept;
    free(kept);
  }
}

__attribute__((noinline)) static void fill(long *row, const long *other, int count) {
  row[0] = other[0]; // first of fill
  for (int i = 1; i < count; ++i) {
#line 0
    ((volatile long *)row)[i] = i;
#line 29
  }
}

int main(int argc, char **argv) {
  (void)argv;
  for (int round = 0; round < 20; ++round)
    fill(table[argc & 1], table[1], 4094 + argc % 2);
  churn();
}
