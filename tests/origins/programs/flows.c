// Values that take known ways. A comment with an @ names its line for the tests.
#include <math.h>
#include <memreel/memreel.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

struct Pair {
  int left, right;
};
struct Large {
  long words[5];
};
struct Flags {
  unsigned low : 3, middle : 7, high : 12;
};

volatile int seed, other;
volatile size_t length = 40000;
int passed, sum, scaled, packed, byValue, far, filled, scanned, drawn, counter, handed, published, stale, resized;
int untouched = 5, jumped, unseen, varied, middle;
double sine;
char input[8], near[80000], beyond[80000];
union {
  struct Pair halves;
  long whole;
} joined;
struct Flags flags;
atomic_int box;
jmp_buf back;

APART int identity(int value) {
  other = value;
  return other; // @identity
}
APART void plant(int value) {
  seed = value; // @plant
}
APART void passOn(void) {
  seed = 1234;             // @constant
  passed = identity(seed); // @passed
}

APART void compute(void) {
  seed = 40;          // @forty
  other = 2;          // @two
  sum = seed + other; // @sum
  scaled = seed * 3;  // @scaled
}

APART struct Pair pair(void) {
  seed = 11;  // @left
  other = 22; // @right
  return (struct Pair){seed, other};
}
APART void unpack(struct Pair both) { packed = both.right; }

APART void take(struct Large large) { byValue = large.words[3]; }
APART void give(void) {
  static struct Large large;
  large.words[3] = seed = 333; // @large
  take(large);                 // @take
}

APART void copyFar(void) {
  near[39000] = 77;             // @near
  memcpy(beyond, near, length); // @memcpy
  far = beyond[39000];
  memset(near, 7, length); // @memset
  filled = near[35000];
}

APART void takeInput(void) {
  if (read(0, input, 4) != 4) // @read
    exit(3);
  scanned = 1;
  sscanf("55", "%d", &scanned);
  other = scanned;
  drawn = rand(); // @rand
}

APART void count(int rounds) {
  *(volatile int *)&counter = 9; // @start
  for (int i = 0; i < rounds; ++i)
    ++*(volatile int *)&counter; // @increment
}

APART void joinHalves(void) {
  joined.halves.left = seed;   // @low-half
  joined.halves.right = other; // @high-half
}

APART void setMiddle(void) {
  seed = 99; // @middle
  flags.middle = seed;
}
APART void setOthers(void) {
  flags.low = other;
  flags.high = other;
}
APART void getMiddle(void) { middle = flags.middle; }

static void *receive(void *unused) {
  handed = seed; // @handed
  while ((published = atomic_load(&box)) == 0) {
  }
  return unused;
}
APART void handOver(void) {
  pthread_t thread;
  seed = 4321; // @before-thread
  pthread_create(&thread, NULL, receive, NULL);
  atomic_store(&box, 8765); // @publish
  pthread_join(thread, NULL);
}

APART void reuse(void) {
  volatile int *first = malloc(400);
  first[50] = 66; // @first-owner
  free((void *)first);
  volatile int *volatile second = malloc(400); // @second-owner
  stale = second[50];
  second[60] = 67; // @before-realloc
  second = realloc((void *)second, 392);
  second = realloc((void *)second, 100000);
  resized = second[60];
}

APART void leave(void) { longjmp(back, 17); }
APART void jump(void) {
  int code = setjmp(back); // @setjmp
  if (code == 0)
    leave();
  jumped = code;
}

APART int first(int count, ...) {
  va_list list;
  va_start(list, count);
  int value = va_arg(list, int);
  va_end(list);
  return value;
}
APART void dirty(void) {
  volatile int junk[200];
  for (int i = 0; i < 200; ++i)
    junk[i] = 0; // @junk
}

int main(void) {
  passOn();
  compute();
  unpack(pair());
  give();
  copyFar();
  takeInput();
  count(3000);
  joinHalves();
  setMiddle();
  setOthers();
  getMiddle();
  handOver();
  reuse();
  jump();
  dirty();
  varied = first(1, 0);
  sine = sin(seed); // @sin
  memreel_mark("planted");
  plant(1); // @plant-one
  memreel_stop();
  plant(2);
  memreel_start();
  unseen = seed;
  return 0;
}
