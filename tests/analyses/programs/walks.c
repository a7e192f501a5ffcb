// Accesses whose counts and misses can be worked out by hand. A mark with its name comes before each function.
#include <memreel/memreel.h>
#include <pthread.h>
#include <string.h>

#define CASE __attribute__((noinline)) static void
#define RUN(name) (memreel_mark(#name), name())

static _Alignas(4096) volatile long words[4096];
static _Alignas(4096) char bytes[4096];
static volatile int counter;

// 1,024 bytes, twice.
CASE fits(void) {
  for (int round = 0; round < 2; round++)
    for (int i = 0; i < 128; i++)
      (void)words[i];
}

// One word of each of 32 lines, twice.
CASE overflows(void) {
  for (int round = 0; round < 2; round++)
    for (int i = 0; i < 32; i++)
      words[8 * i] = i;
}

// Three lines that lie 4,096 bytes apart, 500 times.
CASE collides(void) {
  for (int round = 0; round < 500; round++)
    for (int i = 0; i < 3; i++)
      (void)words[512 * i];
}

CASE backwards(void) {
  for (int i = 99; i >= 0; i--)
    (void)words[3 * i];
}

CASE stays(void) {
  for (int i = 0; i < 50; i++)
    counter += i;
}

CASE jumps(void) {
  for (int i = 0; i < 60; i++)
    (void)words[i * i];
}

// The last 4 bytes of a line, two whole lines, and 8 bytes of the next.
CASE spans(void) {
  memset(bytes + 60, 1, 140);
  __asm__ volatile("" : : "r"(bytes) : "memory");
}

CASE leaf(long times) {
  for (long i = 0; i < times; i++)
    words[0] = i;
}

CASE callsTwice(void) {
  leaf(3);
  leaf(5);
  __asm__ volatile("");
}

static void *writeNeighbour(void *unused) {
  words[1] = 1;
  return unused;
}

// Another thread writes to the line between two reads.
CASE shares(void) {
  (void)words[0];
  pthread_t thread;
  pthread_create(&thread, NULL, writeNeighbour, NULL);
  pthread_join(thread, NULL);
  (void)words[0];
}

int main(void) {
  RUN(fits);
  RUN(overflows);
  RUN(collides);
  RUN(backwards);
  RUN(stays);
  RUN(jumps);
  RUN(spans);
  RUN(callsTwice);
  RUN(shares);
  return 0;
}
