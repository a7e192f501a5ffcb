// Hands a count from thread to thread, in the way that its first argument names, as often as its second says.
// It ends with a crash at an address that depends on the count.
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { kRunners = 5 };

struct Baton {
  long count;
  char apart[5000];
};

long rounds;
volatile long counter, result;
volatile struct Baton *batons;
long turn;
pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static void *bump(void *unused) {
  counter = counter + 1;
  return unused;
}
static void bumpOnSignal(int signal) { bump(&signal); }

static void *takeTurns(void *own) {
  for (long round = (long)own; round < rounds; round += kRunners) {
    pthread_mutex_lock(&mutex);
    while (turn != round)
      pthread_cond_wait(&changed, &mutex);
    if (batons)
      batons[round + 1].count = batons[round].count + 1;
    else
      bump(NULL);
    turn = round + 1;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&mutex);
  }
  return NULL;
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  rounds = strtol(argv[2], NULL, 10);
  if (strcmp(argv[1], "batons") == 0)
    batons = malloc((rounds + 1) * sizeof *batons);
  *(batons ? &batons[0].count : &counter) = 1000; // @start

  pthread_t threads[kRunners];
  if (strcmp(argv[1], "threads") == 0) {
    for (long i = 0; i < rounds; ++i)
      if (pthread_create(threads, NULL, bump, NULL) != 0 || pthread_join(threads[0], NULL) != 0)
        return 1;
  } else if (strcmp(argv[1], "signals") == 0) {
    signal(SIGUSR1, bumpOnSignal);
    for (long i = 0; i < rounds; ++i)
      raise(SIGUSR1);
  } else {
    for (long i = 0; i < kRunners; ++i)
      pthread_create(&threads[i], NULL, takeTurns, (void *)i);
    for (long i = 0; i < kRunners; ++i)
      pthread_join(threads[i], NULL);
  }
  result = batons ? batons[rounds].count : counter;
  return *(volatile char *)(result % 4096);
}
