/* A comment of the form `NAME | TYPE | MEMBER` says what its line writes. LINE:tag is the line that has that tag. */
#include "data.h"

#include <memreel/memreel.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define STEP __attribute__((noinline)) static void

typedef struct Node {
  struct Node *next;
  int value;
} Node;
typedef struct {
  Node *head;
  void *anything;
} List;
struct Packet {
  long length;
  short words[];
};
struct Wide {
  long a, b, c, d;
};

List *list;
Node *dangling;
static int count; // @count
_Thread_local struct Limit perThread;
enum { kRed, kGreen } colour;
int numbers[4], *cursor;

STEP globals(void) {
  static long calls;
  calls += 7;               // globals::calls | long
  config.limits[2].max = 9; // config.limits[2].max | int | Limit.max
  config.title[3] = 'x';    // config.title[3] | char | Config.title[]
  config.grid[1][2] = 5;    // config.grid[1][2] | uint32_t | Config.grid[]
  config.level = 6;         // config.{ready,level} |
  config.alone = 17;        // config.alone | unsigned int
  config.as.real = 1.5;     // config.as.real | double | Config.as
  config.inner = 2.5F;      // config.inner | float | Config.inner
  count = 3;                // count@objects.c:LINE:count | int
  colour = kGreen;
  numbers[2] = 22;
  cursor = numbers + 1;
  keep(&calls);
  keep(&count);
}

STEP heap(void) {
  list = calloc(1, sizeof *list); // @list
  for (volatile int i = 1; i <= 3; ++i) {
    Node *node = xmalloc(sizeof *node); // @node
    node->value = 10 * i;               // heap@objects.c:LINE:node#3.value | int | Node.value
    node->next = list->head;
    list->head = node; // heap@objects.c:LINE:list#1.head | Node * | List.head
  }
  list->anything = list->head->next;
  struct Limit *many = malloc((count + 2) * sizeof *many); // @many
  many[4].min = 1;                                         // heap@objects.c:LINE:many#1[4].min | int | Limit.min
  keep(many);
  struct Packet *packet = malloc(sizeof *packet + 8); // @packet
  packet->words[3] = 4;                               // heap@objects.c:LINE:packet#1.words[3] | short
  keep(packet);
  Node *header = malloc(sizeof *header + 16 * count); // @header
  *(int *)(header + 1) = 1;                           // heap@objects.c:LINE:header#1+16 |
  keep(header);
  void *raw = malloc(64); // @raw
  ((int *)raw)[2] = 1;    // heap@objects.c:LINE:raw#1+8 |
  keep(raw);
  double *large = calloc(100000, sizeof *large); // @large
  large[99999] = 1;                              // heap@objects.c:LINE:large#1[99999] | double
  keep(large);
  long *pages = mmap(0, 3 << 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); // @pages
  munmap(pages, 1 << 16);
  pages[9000] = 1; // mmap@objects.c:LINE:pages#1[9000] | long
  keep(pages);
  dangling = malloc(sizeof *dangling); // @dangling
  dangling->value = 77;
  keep(dangling);
  free(dangling); // @freed
}

static char *arena;
__attribute__((noinline)) static void *fromPool(size_t bytes) {
  void *block = arena;
  arena += bytes;
  memreel_allocated(block, bytes);
  return block;
}

STEP pool(void) {
  char *memory = arena = malloc(1024);         // @arena
  memory[512] = 1;                             // heap@objects.c:LINE:arena#1[512] | char
  struct Wide *wide = fromPool(count * 8 + 8); // @pooled
  wide->c = 1;                                 // heap@objects.c:LINE:pooled#1.c | long | Wide.c
  keep(wide);
}

STEP setThrough(struct Limit *limit, int to) {
  limit->max = to; // locals::outer.max | int | Limit.max
}

STEP byValue(struct Wide wide) {
  wide.b = 2; // byValue::wide.b | long
  keep(&wide);
}

STEP locals(int to) {
  struct Limit outer; // @outer
  setThrough(&outer, to);
  keep(&outer);
  {
    int first[32];
    first[count] = to; // locals::first[3] | int
    keep(first);
  }
  {
    long second[16];
    second[count - 2] = -1; // locals::second[1] | long
    keep(second);
  }
  byValue((struct Wide){1, to, 3, 4});
}

STEP recurse(int depth) {
  int mine = depth; // recurse::mine | int
  keep(&mine);
  if (depth < 3)
    recurse(depth + 1);
  keep(&mine);
}

static void *work(void *shared) {
  perThread.max = 2; // perThread.max | int | Limit.max
  keep(&perThread);
  *(long *)shared = 8; // threads::result | long
  return 0;
}

STEP threads(void) {
  long result = 0;
  pthread_t thread;
  perThread.max = 1;
  pthread_create(&thread, 0, work, &result);
  pthread_join(thread, 0);
  keep(&result);
}

STEP forks(void) {
  Node *inherited = 0;
  int ends[2];
  char go = 0;
  if (pipe(ends) != 0)
    abort();
  for (volatile int i = 0; i < 2; ++i) {
    Node *node = malloc(sizeof *node); // @forked
    keep(node);
    if (inherited) {
      node->value = 1; // heap@objects.c:LINE:forked#2.value | int
      keep(node);
      inherited->value = 2; // heap@objects.c:LINE:forked#1.value | int
      keep(inherited);
      _exit(0);
    }
    inherited = node;
    if (fork() != 0)
      break;
    if (read(ends[0], &go, 1) != 1)
      abort();
  }
  free(inherited);
  if (write(ends[1], &go, 1) != 1)
    abort();
  wait(0);
}

int main(void) {
  globals();
  heap();
  pool();
  locals(4);
  locals(5);
  recurse(1);
  threads();
  forks();
  printf("%p\n", (void *)&config.gap);
  return 0;
}
