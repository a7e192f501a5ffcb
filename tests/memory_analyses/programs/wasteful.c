#include "scenario.h"

#include <memreel/memreel.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

struct Pixel {
  int shade;
  int depth;
};
static volatile struct Pixel pixels[100];
static volatile int limit;
static volatile long word;
static atomic_int flag;

SCENARIO three(void) {
  memreel_mark("start");
  for (int i = 0; i < 100; i++)
    pixels[i].shade = -1; // clear
  for (int i = 0; i < 100; i++)
    pixels[i].shade = i; // draw
  memreel_mark("drawn");
  for (int i = 0; i < 100; i++)
    (void)pixels[i].shade; // show
  for (int i = 0; i < 100; i++)
    pixels[i].shade = i < 30 ? i : 0; // redraw
  for (int i = 0; i < 100; i++)
    (void)pixels[i].shade; // show again
  for (int i = 0; i < 50; i++)
    (void)limit; // poll
}

SCENARIO freed(void) {
  volatile long *block = keep(malloc(80));
  for (int i = 0; i < 10; i++)
    block[i] = i; // store all
  for (int i = 0; i < 4; i++)
    (void)block[i];
  free((void *)block); // free
  block = keep(malloc(80));
  for (int i = 0; i < 10; i++)
    block[i] = i; // same values in a new block
  for (int i = 0; i < 10; i++)
    (void)block[i];
  free((void *)block);
}

SCENARIO resized(void) {
  volatile long *block = keep(malloc(4000));
  void *fence = keep(malloc(4000));
  block[0] = 1;
  block[400] = 2;                             // cut off
  block = keep(realloc((void *)block, 2000)); // shrink
  (void)block[0];
  block[1] = 3; // moved
  block = keep(realloc((void *)block, 100000));
  (void)block[1];
  free((void *)block);
  free(fence);
}

SCENARIO unread(void) {
  word = 7; // last store
  memreel_mark("end");
  limit = 1;
  (void)limit;
}

SCENARIO innocent(void) {
  for (int i = 0; i < 10; i++) {
    atomic_store(&flag, 1);
    (void)atomic_load(&flag);
    sscanf(i % 2 ? "1" : "2", "%ld", (long *)&word); // NOLINT: a write that is not traced
    (void)word;
  }
}

__attribute__((noinline)) static void one(void) {
  volatile long first = 5; // first local
}

__attribute__((noinline)) static void other(void) {
  volatile long second = 5;
  (void)second;
}

SCENARIO scopes(void) {
  for (int i = 0; i < 10; i++) {
    one();
    other();
  }
}

SCENARIO paused(void) {
  word = 1;
  memreel_stop();
  (void)word;
  word = 2;
  memreel_start();
  word = 1;
  (void)word;
}

SCENARIO wide(void) {
  volatile char *block = keep(malloc(1 << 20));
  for (int pass = 0; pass < 2; pass++)
    for (int i = 0; i < 1 << 20; i += 4096)
      block[i] = 1; // every page
  free((void *)block);
}

int main(int argc, char **argv) {
  const char *name = argv[argc - 1];
  OFFER(three);
  OFFER(freed);
  OFFER(resized);
  OFFER(unread);
  OFFER(innocent);
  OFFER(scopes);
  OFFER(paused);
  OFFER(wide);
  return 0;
}
