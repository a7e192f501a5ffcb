/* Touches globals, the stack and the heap in known amounts. With "threads" or "fork", others help. */
#include "tally.h"

#include <memreel/memreel.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALLED __attribute__((noinline))

enum { kOrders = 100, kCells = 4096, kRounds = 50, kDepth = 6, kThreads = 3 };

struct Order {
  long price;
  struct Order *next;
};

volatile long revenue, served, depths;
volatile int cells[kCells];
char archive[1000];
char *volatile kept;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

CALLED struct Order *place(struct Order *next, long price) {
  struct Order *order = malloc(sizeof *order);
  order->price = price;
  order->next = next;
  return order;
}

CALLED void bill(const struct Order *order) {
  for (; order; order = order->next)
    addTo(&revenue, order->price);
}

CALLED void sweep(int stride) {
  for (int i = 0; i < kCells; ++i)
    cells[i * stride % kCells] += i;
}

CALLED void descend(int depth) {
  if (depth > 1)
    descend(depth - 1);
  depths -= depth;
}

CALLED void keep(void) {
  kept = malloc(sizeof archive);
  memset(kept, 'k', sizeof archive);
  memcpy(archive, kept, sizeof archive);
}

CALLED void *serve(void *unused) {
  for (int i = 0; i < kRounds; ++i) {
    pthread_mutex_lock(&lock);
    served += 1;
    pthread_mutex_unlock(&lock);
  }
  return unused;
}

CALLED void getHelp(const char *kind) {
  pthread_t threads[kThreads];
  if (strcmp(kind, "fork") == 0) {
    if (fork() == 0)
      exit(serve(NULL) != NULL);
    wait(NULL);
    return;
  }
  for (int i = 0; i < kThreads; ++i)
    pthread_create(&threads[i], NULL, serve, NULL);
  for (int i = 0; i < kThreads; ++i)
    pthread_join(threads[i], NULL);
}

void oddlyPlaced(void);

int main(int argc, char **argv) {
  struct Order *orders = NULL;
  for (int i = 1; i <= kOrders; ++i)
    orders = place(orders, i);
  sweep(1);
  memreel_mark("open");
  bill(orders);
  bill(orders);
  sweep(17);
  memreel_mark("close");
  descend(kDepth);
  oddlyPlaced();
  if (argc > 1)
    getHelp(argv[1]);
  while (orders) {
    struct Order *next = orders->next;
    free(orders);
    orders = next;
  }
  keep();
  return 0;
}

#line 7 "(1) <b>\"odd\"\ncalls=9 9.c"
CALLED void oddlyPlaced(void) {
  kept = malloc(1);
  *kept = 1;
  free(kept);
}
