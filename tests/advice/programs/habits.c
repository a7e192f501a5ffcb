// Ways of using memory, each chosen by the first argument. The second is a number that some of them take.
#include <emmintrin.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HABIT __attribute__((noinline)) static void

enum { kSide = 600, kLongs = 1 << 18, kLine = 64 };

_Alignas(kLine) double source[kSide][kSide], target[kSide][kSide];
_Alignas(kLine) long longs[kLongs];
volatile long sink;

HABIT transpose(int byRows) {
  for (int outer = 0; outer < kSide; outer++)
    for (int inner = 0; inner < kSide; inner++) {
      const int row = byRows ? outer : inner, column = byRows ? inner : outer;
      target[row][column] = source[column][row]; // transposed
    }
}

HABIT scan(int prefetches) {
  for (int i = 0; i < kLongs - 64; i += 8) {
    if (prefetches)
      __builtin_prefetch(&longs[i + 64]);
    sink = longs[i];
  }
}

HABIT hop(int steps) {
  for (unsigned at = 1; steps-- > 0;) {
    at = at * 1664525 + 1013904223;
    sink = longs[at >> 14];
  }
}

HABIT fill(int value) {
  for (int i = 0; i < kLongs; i += 2)
    _mm_store_si128((__m128i *)&longs[i], _mm_set1_epi32(i + value));
}

HABIT stream(int value) {
  for (int i = 0; i < kLongs; i += 2)
    _mm_stream_si128((__m128i *)&longs[i], _mm_set1_epi32(i + value));
}

HABIT clear(int value) { memset(longs, value, sizeof longs); }

HABIT reserve(int mebibytes) {
  volatile char *block = calloc(mebibytes, 1 << 20);
  block[0] = 1;
  volatile char *larger = realloc((char *)block, (size_t)mebibytes << 21);
  sink = (unsigned char)larger[0];
  free((char *)larger);
}

static int shares;

static void *sweepShare(void *first) {
  for (int i = 0; i < kLongs / shares; i += 8)
    ((volatile long *)first)[i] = i;
  return NULL;
}

HABIT share(int threads) {
  pthread_t started[8];
  shares = threads;
  for (int i = 0; i < threads; i++)
    pthread_create(&started[i], NULL, sweepShare, &longs[i * kLongs / threads]);
  for (int i = 0; i < threads; i++)
    pthread_join(started[i], NULL);
}

struct Queue {
  long pushed;
  char gap[kLine - sizeof(long)];
  long popped;
  char tail[kLine - sizeof(long)];
};
_Alignas(kLine) volatile struct Queue queues[2048];

static void *pop(void *unused) {
  for (int i = 0; i < 2048 * 8; i++)
    queues[i % 2048].popped++;
  return unused;
}

HABIT padded(int threaded) {
  pthread_t other;
  if (threaded)
    pthread_create(&other, NULL, pop, NULL);
  for (int i = 0; i < 2048 * 8; i++) {
    queues[i % 2048].pushed++;
    if (!threaded)
      queues[i % 2048].popped++;
  }
  if (threaded)
    pthread_join(other, NULL);
}

struct Entry {
  char key[16];
  char payload[160];
  struct Entry *next;
  long value;
};
struct Entry entries[1024];

HABIT lookUp(int rounds) {
  for (int i = 0; i < 1024; i++) {
    snprintf(entries[i].key, sizeof entries[i].key, "key-%d", i);
    entries[i].next = i ? &entries[i - 1] : NULL;
  }
  while (rounds-- > 0) {
    const struct Entry *entry = &entries[1023];
    while (entry && strcmp(entry->key, entries[rounds].key) != 0)
      entry = entry->next;
    sink = entry ? entry->value : 0;
  }
}

HABIT setAside(int rounds) {
  volatile long *block = malloc(1 << 20);
  for (int i = 0; i < 1 << 17; i++)
    block[i] = i;
  for (int i = 0; i < 1 << 17; i++)
    sink = block[i];
  lookUp(rounds);
  free((long *)block);
}

HABIT scratch(int rounds) {
  for (int round = 0; round < rounds; round++) {
    volatile long *block = malloc(sizeof longs); // scratch
    for (int i = 0; i < kLongs; i++)
      block[i] = i;
    sink = block[round];
    free((long *)block);
  }
}

HABIT openFiles(int count) {
  while (count-- > 0)
    fclose(fopen("/dev/null", "r"));
}

int main(int argc, char **argv) {
  const struct {
    const char *name;
    void (*run)(int);
  } habits[] = {{"transpose", transpose}, {"scan", scan},       {"hop", hop},       {"fill", fill},
                {"clear", clear},         {"reserve", reserve}, {"share", share},   {"padded", padded},
                {"lookUp", lookUp},       {"open", openFiles},  {"stream", stream}, {"setAside", setAside},
                {"scratch", scratch}};
  for (size_t i = 0; argc == 3 && i < sizeof habits / sizeof *habits; i++)
    if (strcmp(argv[1], habits[i].name) == 0) {
      habits[i].run((int)strtol(argv[2], NULL, 10));
      return 0;
    }
  return 2;
}
