// Variables whose last change is a library's, for the questions in test_answers.py.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// NOLINTBEGIN(bugprone-*): the point of the test
struct {
  char path[16];
  char name[32];
} joined;
struct {
  unsigned char number, enabled;
  volatile unsigned short rate;
} channel;
struct {
  volatile int before;
  pthread_mutex_t lock;
} guarded;
char unconfirmed[16], changed[16], only_read[16], *volatile block;
volatile long seen_change, seen_slack, seen_moved, counter, locked_counter, long_after;
static atomic_int turn;

static void await_turn(int count) {
  while (atomic_load_explicit(&turn, memory_order_relaxed) < count)
    sched_yield();
}

static void take_turn(int count) {
  await_turn(count);
  counter++; // unlocked
  free(strdup(joined.path));
  pthread_mutex_lock(count ? &guarded.lock : &(pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER);
  atomic_store_explicit(&turn, count + 1, memory_order_relaxed);
}

static void *count_first(void *unused) {
  long_after = 1; // first
  take_turn(0);
  await_turn(2);
  atomic_store_explicit(&turn, 3, memory_order_relaxed);
  return unused;
}

static void *count_locked(void *lock) {
  pthread_mutex_lock(lock);
  locked_counter++;
  pthread_mutex_unlock(lock);
  return NULL;
}

int main(int count, char **arguments) {
  strcpy(joined.path, arguments[count - 2]);
  strcpy(joined.name, arguments[count - 1]);
  strcat(joined.path, joined.name); // overflows into its source
  channel.rate = 9600;
  sscanf("7", "%u", (unsigned *)&channel.number); // too wide

  const unsigned char address[] = {10, 0, 0, 1};
  strcpy(unconfirmed, "old"), strcpy(changed, "old"), strcpy(only_read, arguments[count - 1]);
  inet_ntop(AF_INET, address, unconfirmed, sizeof unconfirmed); // unconfirmed
  inet_ntop(AF_INET, address, changed, sizeof changed);         // changed
  seen_change = *(volatile char *)changed;
  puts(only_read);

  block = malloc(17);
  volatile size_t last = malloc_usable_size(block) - 1;
  block[last] = 5;
  seen_slack = ((volatile char *)block)[last];
  volatile long *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pages[1] = 42; // mapped
  pages = mremap((void *)pages, 4096, 1 << 20, MREMAP_MAYMOVE);
  seen_moved = pages[1];

  pthread_t thread;
  pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_create(&thread, NULL, count_locked, &lock);
  count_locked(&lock);
  pthread_join(thread, NULL);
  guarded.before = 1;
  pthread_create(&thread, NULL, count_first, NULL);
  take_turn(1);
  await_turn(3);
  long_after = 2;
  pthread_join(thread, NULL);
}
// NOLINTEND(bugprone-*)
