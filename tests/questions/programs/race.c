// Two threads write without synchronising. They take turns through a variable that the trace cannot see.
#include <pthread.h>

volatile int unread, reread, guarded, relayed, sink;
static int turn;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static inline void awaitTurn(int wanted) {
  __asm__ volatile("1: pause; cmpl %1, (%0); jne 1b" : : "r"(&turn), "r"(wanted) : "cc");
}

static inline void giveTurn(int next) { __asm__ volatile("movl %1, (%0)" : : "r"(&turn), "r"(next)); }

static void *first(void *unused) {
  pthread_mutex_lock(&lock);
  guarded = 1;
  pthread_mutex_unlock(&lock);
  giveTurn(1);
  awaitTurn(2);
  unread = 1; // FIRST_UNREAD
  reread = 1; // FIRST_REREAD
  sink = relayed;
  giveTurn(3);
  awaitTurn(4);
  return unused;
}

static void *second(void *unused) {
  awaitTurn(1);
  pthread_mutex_lock(&lock);
  guarded = 2; // GUARDED
  pthread_mutex_unlock(&lock);
  unread = 2;  // SECOND_UNREAD
  reread = 2;  // SECOND_REREAD
  relayed = 9; // RELAYED
  giveTurn(2);
  awaitTurn(3);
  giveTurn(4);
  return unused;
}

int main(void) {
  pthread_t threads[2];
  relayed = 0;
  pthread_create(&threads[0], NULL, first, NULL);
  pthread_create(&threads[1], NULL, second, NULL);
  pthread_join(threads[0], NULL);
  pthread_join(threads[1], NULL);
  sink = reread + guarded;
  return 0;
}
