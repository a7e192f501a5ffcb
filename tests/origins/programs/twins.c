// Does the same in every run, but for what the digits in $SECRET make it do. An @ names a line for the tests.
#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

enum { kValue, kIndex, kBranch, kRounds, kCallee, kLength, kLiteral, kBlock, kStack, kWorker, kPointer, kExit };

struct Node {
  char tag;
  struct Node *next;
  const char *name;
  int *local;
};

const char *secret;
volatile int sink, table[16];
char buffer[16];
volatile int *volatile chosen;
__thread int perThread;

// Only untraced code reads the digits, so that no load differs. A call through a pointer has no model.
static unsigned long long (*volatile parse)(const char *, char **, int) = strtoull;
#define digit(which) ((int)(parse(secret, NULL, 16) >> 4 * (which) & 15))

APART void left(void) { sink = 1; }
APART void right(void) { table[1] = 1; }
static int ascending(const void *one, const void *other) { return *(const int *)one - *(const int *)other; }

// Full of addresses, which differ from run to run.
APART void common(void) {
  int numbers[] = {3, 1, 2};
  struct Node *list = NULL;
  for (int i = 0; i < 20; ++i) {
    struct Node *node = malloc(sizeof *node);
    *node = (struct Node){(char)i, list, i % 2 ? "odd" : "even", numbers + i % 4};
    list = node;
  }
  qsort(numbers, 3, sizeof *numbers, ascending);
  while (list) {
    struct Node *next = list->next;
    sink = perThread += isalpha(list->name[0]) + numbers[1];
    free(list);
    list = next;
  }
}

static void *work(void *which) {
  common();
  if (which)
    table[digit(kWorker)] = 0; // @worker
  return which;
}

int main(void) {
  secret = getenv("SECRET");
  common();
  sink = digit(kValue);        // @value
  sink = table[digit(kIndex)]; // @index
  if (digit(kBranch))          // @branch
    left();
  else
    right();
  for (int i = digit(kRounds); i < 15; ++i) // @rounds
    common();
  (digit(kCallee) ? left : right)();          // @callee
  memset(buffer, 0, 1 + digit(kLength));      // @length
  sink = "0123456789abcdef"[digit(kLiteral)]; // @literal

  volatile int *blocks[2];
  for (int i = 0; i < 2; ++i)
    blocks[i] = calloc(1, sizeof(int));
  volatile int *block = blocks[digit(kBlock) & 1]; // @pick-block
  *block = 0;                                      // @block
  volatile int local[16] = {0};
  sink = local[digit(kStack)];      // @stack
  chosen = &table[digit(kPointer)]; // @pointer

  pthread_t threads[2];
  for (long i = 0; i < 2; ++i)
    pthread_create(&threads[i], NULL, work, (void *)i);
  for (int i = 0; i < 2; ++i)
    pthread_join(threads[i], NULL);
  if (digit(kExit)) // @exit
    exit(0);
  common();
  return 0;
}
