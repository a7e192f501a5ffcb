/* Threads that signals, overflows and destructors disturb. The argument names the scenario. */
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

enum { kPauses = 100, kPageBytes = 4096, kBlocks = 5000 };

static atomic_long *shared;
static sem_t parked, resumed;
static volatile int done;
static volatile int work;
static void *volatile block;

/* The runtime does not stand in front of this name. */
int __sigaction(int, const struct sigaction *, struct sigaction *); // NOLINT(bugprone-reserved-identifier)

__attribute__((noinline)) void increment(void) { ++*shared; }

static void park(int signal) {
  if (signal == SIGSEGV)
    mprotect(shared, kPageBytes, PROT_READ | PROT_WRITE);
  sem_post(&parked);
  while (sem_wait(&resumed) != 0) {
  }
}

static void *spin(void *unused) {
  do
    increment();
  while (!done);
  return unused;
}

/* As a garbage collector does, stops a thread wherever it is and then touches what that was using. */
static void stopTheWorld(int signal) {
  shared = mmap(NULL, kPageBytes, signal == SIGSEGV ? PROT_NONE : PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                -1, 0);
  sigaction(signal, &(struct sigaction){.sa_handler = park}, NULL);
  pthread_t worker;
  pthread_create(&worker, NULL, spin, NULL);
  for (int pause = signal == SIGSEGV ? 1 : kPauses; pause > 0; --pause) {
    if (signal != SIGSEGV) {
      usleep(50);
      pthread_kill(worker, signal);
    }
    sem_wait(&parked);
    increment();
    done = pause == 1;
    sem_post(&resumed);
  }
  pthread_join(worker, NULL);
}

static void dropKey(void *value) {
  free(value);
  work = 2;
}

static void *setKey(void *unused) {
  pthread_key_t key;
  pthread_key_create(&key, dropKey);
  pthread_setspecific(key, malloc(1));
  return unused;
}

static void *overflowFrom(void *start) {
  for (volatile long *word = start;; word += work)
    *word = -1;
  return NULL;
}

/* The thread's state is mapped next after the buffer, and the kernel puts it just below. */
static void overflowMapping(int direction) {
  work = direction;
  char *buffer = mmap(NULL, 4 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pthread_attr_t ownStack;
  static _Alignas(kPageBytes) char stack[1 << 18];
  pthread_attr_init(&ownStack);
  pthread_attr_setstack(&ownStack, stack, sizeof stack);
  pthread_t thread;
  pthread_create(&thread, &ownStack, overflowFrom, direction > 0 ? buffer + (4 << 20) - 64 : buffer + 64);
  pthread_join(thread, NULL);
}

__attribute__((disable_sanitizer_instrumentation)) static void allocateMany(int signal) {
  for (int i = 0; i < kBlocks; ++i)
    block = malloc(signal);
  done = 1;
}

static void allocateInUnseenHandler(void) {
  __sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = allocateMany}, NULL);
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 1000}, NULL);
  while (!done) {
  }
}

/* Dead stack slots hold copies of this pointer, so a stale pointer to a local can lead to it. */
char *__memreel_state(void); // NOLINT(bugprone-reserved-identifier)

__attribute__((disable_sanitizer_instrumentation, noinline)) static void scribble(char *at) {
  *(volatile long *)at = 1L << 50;
}

__attribute__((noinline)) void hitState(int offset) {
  work = 7;
  work = getpid();
  scribble(__memreel_state() + offset);
  work = getpid();
  work = 8;
}

static volatile long lastArray[8];

/* The C library's variables may be gone afterwards, so this ends without it. */
__attribute__((noinline)) void overflowGlobal(int words) {
  for (int i = 0; i < words; ++i)
    lastArray[i] = -1;
  for (volatile int i = 0; i < 1000; ++i) {
  }
  _exit(0);
}

static void noteSignal(int signal) { work = work + (signal > 0); }

/* Says how often the signal came within a while of the first time. */
static void countSignals(int signal) {
  sigaction(signal, &(struct sigaction){.sa_handler = noteSignal}, NULL);
  dprintf(STDOUT_FILENO, "ready\n");
  for (int waited = 0, quiet = 0; waited < 1000 && quiet < 30; ++waited, quiet += work > 0)
    usleep(10000);
  dprintf(STDOUT_FILENO, "%d\n", work);
}

int main(int argc, char **argv) {
  const char *scenario = argc > 1 ? argv[1] : "";
  const int number = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
  pthread_t thread;
  if (strcmp(scenario, "stop-the-world") == 0)
    stopTheWorld(number);
  else if (strcmp(scenario, "key-destructor") == 0 && pthread_create(&thread, NULL, setKey, NULL) == 0)
    pthread_join(thread, NULL);
  else if (strcmp(scenario, "overflow") == 0)
    overflowMapping(number);
  else if (strcmp(scenario, "unseen-handler") == 0)
    allocateInUnseenHandler();
  else if (strcmp(scenario, "overflow-global") == 0)
    overflowGlobal(number);
  else if (strcmp(scenario, "hit-state") == 0)
    hitState(number);
  else if (strcmp(scenario, "count-signals") == 0)
    countSignals(number);
  return 0;
}
