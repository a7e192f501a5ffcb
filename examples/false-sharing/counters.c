// Two threads each count into a field of their own. Build with -DFIXED for the struct as `memreel sharing` advises.
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

struct Stats {
  atomic_long sent;
#ifndef FIXED
  atomic_long received;
#else
  alignas(64) atomic_long received;
#endif
};

static struct Stats stats __attribute__((aligned(64)));
static long messages;

static void *sendAll(void *unused) {
  for (long i = 0; i < messages; i++)
    atomic_fetch_add_explicit(&stats.sent, 1, memory_order_relaxed);
  return unused;
}

static void *receiveAll(void *unused) {
  for (long i = 0; i < messages; i++)
    atomic_fetch_add_explicit(&stats.received, 1, memory_order_relaxed);
  return unused;
}

int main(int argc, char **argv) {
  messages = argc > 1 ? strtol(argv[1], NULL, 10) : 100000;
  pthread_t sender;
  pthread_t receiver;
  if (pthread_create(&sender, NULL, sendAll, NULL) != 0 || pthread_create(&receiver, NULL, receiveAll, NULL) != 0)
    return 1;
  pthread_join(sender, NULL);
  pthread_join(receiver, NULL);
  printf("%ld\n", stats.sent + stats.received);
  return 0;
}
