// One of each fault that a report should find. Tests look lines up by their comments.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { kSide = 192, kBodies = 1024, kRounds = 20, kCounts = 10000, kLeaks = 50 };

struct Body {
  char alive;
  double position;
  char name[120];
  double speed;
  char history[112];
};

struct Counters {
  volatile long left;
  volatile long right;
};

int grid[kSide][kSide];
_Alignas(64) struct Body bodies[kBodies];
_Alignas(64) struct Counters counters;
volatile int status;
void *volatile leaked;

__attribute__((noinline)) static void fillColumns(void) {
  for (int x = 0; x < kSide; ++x)
    for (int y = 0; y < kSide; ++y)
      grid[y][x] = x + y; // columns
}

__attribute__((noinline)) static void moveBodies(void) {
  for (int i = 0; i < kBodies; ++i)
    bodies[i].position += bodies[i].speed + 1; // scattered
}

static void *countLeft(void *unused) {
  for (int i = 0; i < kCounts; ++i)
    ++counters.left; // left
  return unused;
}

static void *countRight(void *unused) {
  for (int i = 0; i < kCounts; ++i)
    ++counters.right; // right
  return unused;
}

int main(void) {
  fillColumns();
  for (int round = 0; round < kRounds; ++round)
    moveBodies();
  for (int i = 0; i < 2 * kCounts; ++i)
    status = i; // overwritten
  for (int i = 0; i < kLeaks; ++i)
    leaked = malloc(4096); // leak

  pthread_t left;
  pthread_t right;
  pthread_create(&left, NULL, countLeft, NULL);
  pthread_create(&right, NULL, countRight, NULL);
  pthread_join(left, NULL);
  pthread_join(right, NULL);
  printf("%d %g %ld\n", grid[3][4], bodies[5].position, counters.left + counters.right);
}
