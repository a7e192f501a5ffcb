/* A little of everything that a recipe can do. */
#include <memreel/memreel.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kCount = 16 };

typedef struct {
  int key;
  short tag;
  double weight;
  char name[40];
} Item;

static jmp_buf escape;
static _Atomic long total;
float scaled[kCount];
volatile int seed = 7;

static int byKey(const void *left, const void *right) { return ((const Item *)left)->key - ((const Item *)right)->key; }

__attribute__((noinline)) static void descend(const Item *item, int depth) {
  volatile int kept = item->key >> depth;
  if (depth == 3)
    longjmp(escape, 1);
  if (kept >= 0)
    descend(item + 1, depth + 1);
  total += kept;
}

int main(void) {
  Item *items = calloc(kCount, sizeof(Item));
  for (int i = 0; i < kCount; ++i) {
    seed = seed * 1103 % 65521;
    items[i].key = seed;
    items[i].tag = (short)(seed / (i + 1));
    items[i].weight = seed / 3.0;
    snprintf(items[i].name, sizeof items[i].name, "item %d", i);
  }
  qsort(items, kCount, sizeof(Item), byKey);
  memreel_mark("sorted");
  memmove(items + 1, items, (seed % 2 + 3) * sizeof(Item));
  for (int i = 0; i < kCount; ++i)
    scaled[i] = (float)items[i].weight * 0.5F + (float)items[i].tag;
  if (setjmp(escape) == 0)
    descend(items, 0);
  total += items[2].name[5];
  free(items);
  return 0;
}
