// Fills a hash table whose seed is $SEED, and then does what $SECRET says. An @ names a line for the tests.
#define _GNU_SOURCE
#include <memreel/memreel.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum { kPage = 4096 };

struct {
  volatile long seed;
  volatile long words;
} state;
volatile long buckets[8], sink;

// Only untraced code reads the numbers, so that no load differs. A call through a pointer has no model.
static long (*volatile parse)(const char *) = atol;
#define number(name) parse(getenv(name))

APART void probe(long word) {
  long slot = (word + state.seed) % 8;
  while (buckets[slot] != 0)
    slot = (slot + 1) % 8;
  buckets[slot] = word;
  for (long i = 0; i < slot; ++i)
    sink = i;
}

APART void work(void) {
  state.words = state.words + 1;
  sink = number("SECRET"); // @work
}

// Untraced code maps the table, so it has no name.
APART void lookUp(void) {
  long table = syscall(SYS_mmap, NULL, 16 * kPage, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  sink = ((volatile char *)table)[number("SECRET") * kPage]; // @page
}

int main(int argc, char **argv) {
  (void)argv;
  if (argc > 1) {
    lookUp();
    return 0;
  }
  state.seed = number("SEED"); // @seed
  for (long word = 1; word < 6; ++word)
    probe(word); // @insert
  memreel_mark("ready");
  work();
  return 0;
}
