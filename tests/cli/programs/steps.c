/* Each argument is a step, some with a number after "=". */
#include <memreel/memreel.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

volatile uint64_t counter;
volatile uint64_t noise[1 << 12];
void *volatile block;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

__attribute__((noinline)) void bump(void) { counter = counter + 1; }

__attribute__((noinline)) void count(long times) {
  for (long i = 0; i < times; ++i)
    bump();
}

/* What the library returns has to be logged, and does not compress. */
__attribute__((noinline)) void scatter(long times) {
  for (long i = 0; i < times; ++i)
    noise[i % (1 << 12)] = random();
}

static void *countLocked(void *times) {
  for (long i = 0; i < (long)times; ++i) {
    pthread_mutex_lock(&lock);
    bump();
    pthread_mutex_unlock(&lock);
  }
  return NULL;
}

static void runThreads(long together, long times) {
  pthread_t threads[4];
  for (long i = 0; i < together; ++i)
    pthread_create(&threads[i], NULL, countLocked, (void *)times);
  for (long i = 0; i < together; ++i)
    pthread_join(threads[i], NULL);
}

static void churn(long times) {
  for (long i = 0; i < times; ++i) {
    block = malloc(1 + random() % 200);
    free(block);
  }
}

__attribute__((noinline)) void format(long number) {
  static char text[32];
  snprintf(text, sizeof text, "%ld", number);
  block = text;
}

static void step(const char *name, const char *value) {
  long number = strtol(value, NULL, 10);
  if (strcmp(name, "count") == 0)
    count(number);
  else if (strcmp(name, "scatter") == 0)
    scatter(number);
  else if (strcmp(name, "four-threads") == 0)
    runThreads(4, number);
  else if (strcmp(name, "short-threads") == 0)
    for (long i = 0; i < number; ++i)
      runThreads(1, 1);
  else if (strcmp(name, "allocate") == 0)
    block = malloc(number);
  else if (strcmp(name, "churn") == 0)
    churn(number);
  else if (strcmp(name, "format") == 0)
    format(number);
  else if (strcmp(name, "mark") == 0)
    memreel_mark(value);
  else if (strcmp(name, "start") == 0)
    memreel_start();
  else if (strcmp(name, "say") == 0)
    dprintf(STDOUT_FILENO, "%s\n", value);
  else if (strcmp(name, "where") == 0)
    dprintf(STDOUT_FILENO, "%p\n", (void *)&counter);
  else if (strcmp(name, "wait") == 0)
    getchar();
  else if (strcmp(name, "crash") == 0)
    *(volatile int *)number = 1;
  else if (strcmp(name, "exit") == 0)
    exit((int)number);
  else if (strcmp(name, "daemon") == 0 && (fork() != 0 || setsid() < 0 || fork() != 0))
    _exit(0);
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; ++i) {
    char *value = strchr(argv[i], '=');
    if (value)
      *value++ = 0;
    step(argv[i], value ? value : "");
  }
  return 0;
}
