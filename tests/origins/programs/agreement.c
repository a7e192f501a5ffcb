// Leaves memory in the state that its argument names. A comment with an @ names its line for the tests.
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

struct Table {
  long owner, slot;
};

volatile struct Table *volatile table, *volatile view;
volatile long sink, level, served;
void *volatile fence;
long *items;

APART void freed(void) {
  table = malloc(sizeof *table);
  table->slot = 3;
  free((void *)table); // @free
  sink = table->slot;  // @read-after-free
}

APART void rewritten(void) {
  table = malloc(sizeof *table);
  table->slot = 3;
  free((void *)table);
  table->slot = 4; // @write-after-free
}

APART void reused(void) {
  view = malloc(sizeof *view);
  view->slot = 3;
  free((void *)view);
  table = malloc(sizeof *table); // @allocate
  sink = table->slot;
}

// The call changes the divisor unseen, and its load lies in the stretch of code that the signal cuts short.
APART void change(volatile long *where) {
#ifdef __x86_64__
  __asm__ volatile("movq $0, (%0)" : : "r"(where) : "memory");
#endif
}
APART void divided(void) {
  level = 9600;
  change(&level);
  sink = 115200 / level;
}

APART void *resize(void *block, size_t size) { return realloc(block, size); }
APART void moved(void) {
  items = resize(NULL, 32);
  fence = malloc(32);
  items[2] = 7; // @before-move
  items = resize(items, 3200);
  sink = items[2];
}

APART void detached(void) {
  level = 1;
  if (fork() != 0) {
    wait(NULL);
    return;
  }
  level = 2; // @child
  served = 7;
}

APART void inherited(void) {
  table = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  table->slot = 4;
  if (fork() == 0) {
    table->slot = 5; // @inherited
    _exit(0);
  }
  wait(NULL);
}

APART void twice(void) {
  const int file = memfd_create("twice", 0);
  if (ftruncate(file, 8192) != 0)
    abort();
  char *whole = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  view = (struct Table *)(whole + 4096);
  view->owner = 6; // @earlier-mapping
  table = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 4096);
  table->slot = 4;
  view->slot = 5; // @twice
  sink = table->slot;
}

APART void copied(void) {
  table = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  table->slot = 4; // @copied
  if (fork() == 0) {
    table->slot = 5;
    _exit(0);
  }
  wait(NULL);
}

int main(int argc, char **argv) {
#define CASE(name)                                                                                                     \
  if (argc > 1 && strcmp(argv[1], #name) == 0)                                                                         \
  name()
  CASE(freed);
  CASE(rewritten);
  CASE(reused);
  CASE(divided);
  CASE(moved);
  CASE(detached);
  CASE(inherited);
  CASE(twice);
  CASE(copied);
  return 0;
}
