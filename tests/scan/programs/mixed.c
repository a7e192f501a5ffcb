// Has every kind of memory that gets a name, used by threads, a signal handler and a forked child. With an argument, it
// only runs one long loop.
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kThreads = 3, kRounds = 60, kKept = 16 };

struct Node {
  struct Node *next;
  int key;
  short weight;
  char tag;
};
struct Job {
  long total;
  int rounds;
};
typedef int Vector __attribute__((vector_size(16)));

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct Node *kept[kKept];
static _Thread_local volatile int own;
static volatile Vector lanes;
static volatile int signals;
static volatile int stale;

static void onSignal(int number) { signals += number; }

__attribute__((noinline)) static void fill(volatile int *cells, int seed) {
  for (int i = 0; i < 4; ++i)
    cells[i] = seed + i;
}

__attribute__((noinline)) static int descend(int depth, int seed) {
  volatile int cells[4];
  fill(cells, seed);
  return (depth ? descend(depth - 1, seed + 1) : 0) + cells[depth % 4];
}

__attribute__((noinline)) static void replace(int round) {
  struct Node *node = malloc(sizeof *node);
  node->key = descend(round % 5, round);
  node->weight = (short)round;
  node->tag = (char)round;
  pthread_mutex_lock(&lock);
  node->next = kept[(round + 1) % kKept];
  if (kept[round % kKept])
    own += kept[round % kKept]->key;
  free(kept[round % kKept]);
  kept[round % kKept] = node;
  lanes = (Vector){round, 7, round * 3, 9};
  pthread_mutex_unlock(&lock);
}

static void *work(void *argument) {
  volatile struct Job *job = argument;
  char *text = NULL;
  for (int round = 0; round < job->rounds; ++round) {
    replace(round);
    text = realloc(text, 150 * (round + 1)); // NOLINT(bugprone-suspicious-realloc-usage): it is too small to fail
    memset(text + 150 * round, round, 150);
    job->total += text[75 * round];
    if (round % 20 == 0)
      raise(SIGUSR1);
  }
  free(text);
  return NULL;
}

__attribute__((noinline)) static void readAfterFree(void) {
  int *volatile block = malloc(64);
  block[8] = 1;
  free(block);
  stale = block[8];
}

int main(int argc, __attribute__((unused)) char **argv) {
  if (argc > 1) {
    for (int i = 0; i < 40000; ++i)
      own = i;
    return 0;
  }
  signal(SIGUSR1, onSignal);
  struct Job jobs[kThreads];
  pthread_t threads[kThreads];
  for (int i = 0; i < kThreads; ++i) {
    jobs[i] = (struct Job){0, kRounds};
    pthread_create(&threads[i], NULL, work, &jobs[i]);
  }
  for (int i = 0; i < kThreads; ++i)
    pthread_join(threads[i], NULL);
  const pid_t child = fork();
  work(&jobs[0]);
  if (child == 0)
    _exit(0);
  wait(NULL);
  readAfterFree();
}
