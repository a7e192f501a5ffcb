// Takes the name of a codec, and has a worker thread use it.
#include <pthread.h>
#include <stdio.h>
#include <string.h>

typedef struct {
  int level;
  const char *name;
} Codec;

typedef struct {
  int retries;
  const Codec *codec;
} Settings;

typedef struct {
  long id;
  const Codec *codec;
} Request;

typedef struct {
  Request request;
  int priority;
} Job;

Codec codecs[] = {{3, "zstd"}, {1, "lz4"}};
Settings settings;
Request request;
Job job;

struct {
  pthread_mutex_t lock;
  pthread_cond_t filled;
  Job slots[4];
  int count;
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER, .filled = PTHREAD_COND_INITIALIZER};

__attribute__((noinline)) void reset(void) {
  settings.retries = 3;
  settings.codec = NULL; // and so it stays if the name is unknown
}

__attribute__((noinline)) void configure(const char *name) {
  for (int i = 0; i < 2; ++i)
    if (strcmp(codecs[i].name, name) == 0)
      settings.codec = &codecs[i];
}

__attribute__((noinline)) void receive(long id) {
  request.id = id;
  request.codec = settings.codec;
}

__attribute__((noinline)) void plan(int priority) {
  job.request = request;
  job.priority = priority;
}

__attribute__((noinline)) void push(const Job *next) {
  pthread_mutex_lock(&queue.lock);
  queue.slots[queue.count++] = *next;
  pthread_cond_signal(&queue.filled);
  pthread_mutex_unlock(&queue.lock);
}

static void *work(void *unused) {
  pthread_mutex_lock(&queue.lock);
  while (queue.count == 0)
    pthread_cond_wait(&queue.filled, &queue.lock);
  Job mine = queue.slots[--queue.count];
  pthread_mutex_unlock(&queue.lock);
  printf("level %d\n", mine.request.codec->level);
  return unused;
}

int main(int argc, char **argv) {
  reset();
  configure(argc > 1 ? argv[1] : "zstd");
  receive(7);
  plan(1);
  push(&job);
  pthread_t worker;
  pthread_create(&worker, NULL, work, NULL);
  pthread_join(worker, NULL);
  return 0;
}
