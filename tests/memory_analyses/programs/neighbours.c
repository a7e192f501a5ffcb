#include "scenario.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

#define LINE __attribute__((aligned(64)))
enum { kTimes = 1000 };

typedef void *Work(void *);

static void together(Work *one, void *itsData, Work *other, void *otherData) {
  pthread_t threads[2];
  pthread_create(&threads[0], NULL, one, itsData);
  pthread_create(&threads[1], NULL, other, otherData);
  pthread_join(threads[0], NULL);
  pthread_join(threads[1], NULL);
}

static void *bump(void *counter) {
  for (int i = 0; i < kTimes; i++)
    ++*(volatile long *)counter; // bump
  return NULL;
}

static void *drop(void *counter) {
  for (int i = 0; i < kTimes; i++)
    --*(volatile long *)counter; // drop
  return NULL;
}

static void *watch(void *setting) {
  for (int i = 0; i < 3 * kTimes; i++)
    (void)*(volatile long *)setting; // watch
  return NULL;
}

static void *add(void *counter) {
  for (int i = 0; i < kTimes; i++)
    atomic_fetch_add((atomic_long *)counter, 1); // add
  return NULL;
}

static struct Pair {
  long left;
  long middle;
  long right;
} pair LINE;

SCENARIO fields(void) { together(bump, &pair.left, drop, &pair.right); }
SCENARIO reader(void) { together(bump, &pair.left, watch, &pair.middle); }
SCENARIO readers(void) { together(watch, &pair.left, watch, &pair.middle); }
SCENARIO same(void) { together(add, &pair.left, add, &pair.left); }

// The main thread sets both fields, works on one of them, and reads both.
SCENARIO mainWorks(void) {
  volatile struct Pair *both = &pair;
  both->left = 0;
  both->right = 0;
  pthread_t thread;
  pthread_create(&thread, NULL, drop, &pair.right);
  bump(&pair.left);
  pthread_join(thread, NULL);
  (void)both->left;
  (void)both->right;
}

static struct Padded {
  long left;
  long right LINE;
} padded;
SCENARIO apart(void) { together(bump, &padded.left, drop, &padded.right); }

static struct Twins {
  struct Pair one;
  struct Pair other;
} twins LINE;
SCENARIO wrapped(void) { together(bump, &twins.one.left, drop, &twins.other.middle); }
SCENARIO nested(void) { together(bump, &twins.other.left, drop, &twins.other.right); }

static long totals[8] LINE;
SCENARIO elements(void) { together(bump, &totals[1], bump, &totals[2]); }

static struct Worker {
  long done;
  long failed;
  long id;
} workers[2] LINE;
SCENARIO structs(void) { together(bump, &workers[0].failed, drop, &workers[1].done); }

SCENARIO onStack(void) {
  struct Pair local LINE;
  together(bump, &local.left, drop, &local.middle);
}

SCENARIO blocks(void) {
  char *one = keep(malloc(8));
  char *other = keep(malloc(8));
  while ((long)one / 64 != (long)other / 64) {
    one = other;
    other = keep(malloc(8));
  }
  together(bump, one, drop, other);
}

static volatile long stripes[800] LINE;
static void *stripe(void *first) {
  for (long i = (long)first; i < 800; i += 2)
    stripes[i] = i;
  return NULL;
}
SCENARIO striped(void) { together(stripe, (void *)0, stripe, (void *)1); }

static volatile struct Message {
  long parts[3];
  long sender;
  long size;
  long answer;
} LINE messages[200];
static void *answer(void *unused) {
  for (int i = 0; i < 200; i++)
    messages[i].answer = messages[i].size + messages[i].size + messages[i].size;
  return unused;
}
SCENARIO handOver(void) {
  for (int i = 0; i < 200; i++) {
    messages[i].sender = 1;
    messages[i].size = i;
    for (int part = 0; part < 3; part++)
      messages[i].parts[part] = part;
  }
  pthread_t thread;
  pthread_create(&thread, NULL, answer, NULL);
  pthread_join(thread, NULL);
}

static void *bumpLocal(void *index) {
  long local[2] LINE;
  return bump(keep(&local[(long)index]));
}
SCENARIO inSuccession(void) {
  for (long i = 0; i < 2; i++) {
    pthread_t thread;
    pthread_create(&thread, NULL, i == 0 ? bump : drop, i == 0 ? &pair.left : &pair.right);
    pthread_join(thread, NULL);
    pthread_create(&thread, NULL, bumpLocal, (void *)i);
    pthread_join(thread, NULL);
  }
}

// One thread's block is freed, and the other gets the same bytes.
SCENARIO recycled(void) {
  long *block = keep(malloc(24));
  pthread_t thread;
  pthread_create(&thread, NULL, bump, block);
  pthread_join(thread, NULL);
  free(block);
  block = keep(malloc(24));
  drop(block + 1);
}

static sem_t turns[2];
static void *alternate(void *index) {
  const long own = (long)index;
  for (int i = 0; i < 100; i++) {
    sem_wait(&turns[own]);
    ++((volatile long *)totals)[own];
    sem_post(&turns[1 - own]);
  }
  return NULL;
}
SCENARIO inTurns(void) {
  sem_init(&turns[0], 0, 1);
  sem_init(&turns[1], 0, 0);
  together(alternate, (void *)0, alternate, (void *)1);
}

SCENARIO alone(void) { bump(&pair.left); }

int main(int argc, char **argv) {
  const char *name = argv[argc - 1];
  OFFER(fields);
  OFFER(reader);
  OFFER(readers);
  OFFER(same);
  OFFER(mainWorks);
  OFFER(apart);
  OFFER(wrapped);
  OFFER(nested);
  OFFER(elements);
  OFFER(structs);
  OFFER(onStack);
  OFFER(blocks);
  OFFER(striped);
  OFFER(handOver);
  OFFER(inSuccession);
  OFFER(recycled);
  OFFER(inTurns);
  OFFER(alone);
  return 0;
}
