// Checks a traced library in a program that is not: loaded late, called from threads and a child, and unloaded.
#include "../../expect.h"
#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>

enum { THREADS = 4, ROUNDS = 500 };
volatile uint64_t counter;
static void (*raise_counter)(volatile uint64_t *);
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void *work(void *unused) {
  for (int i = 0; i < ROUNDS; i++) {
    pthread_mutex_lock(&mutex);
    raise_counter(&counter);
    pthread_mutex_unlock(&mutex);
  }
  return unused;
}

static void use_library(void) {
  void *library = dlopen("./libtraced.so", RTLD_LAZY);
  REQUIRE(library);
  raise_counter = (void (*)(volatile uint64_t *))dlsym(library, "raise_counter");
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++)
    REQUIRE(pthread_create(&threads[i], 0, work, 0) == 0);
  work(0);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], 0);
  REQUIRE(dlclose(library) == 0);
}

int main(void) {
  use_library();
  const pid_t child = fork();
  int status = 0;
  if (child == 0)
    use_library();
  else
    REQUIRE(wait(&status) == child && status == 0);
  if (child > 0)
    EXPECT_RISES(counter, 2 * (THREADS + 1) * ROUNDS);
}
