// Correct code that looks wrong to a checker which guesses.
#include "pair.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

CASE(pointers_are_rebased_after_realloc) {
  char *old = opaque(calloc(1, 64));
  char *volatile cursor = old + 10;
  char *volatile other = old + 20;
  void *blocker = opaque(malloc(100));
  const uintptr_t before = (uintptr_t)old;
  char *grown = realloc(old, 100000);
  cursor = grown + ((uintptr_t)cursor - before);
  const volatile ptrdiff_t distance = (ptrdiff_t)((uintptr_t)grown - before);
  other += distance;
  sink = *cursor + *other;
  free(grown), free(blocker);
}

struct Link {
  struct Link *next;
};
struct Item {
  char tag[8];
  long value;
  struct Link link;
  char text[1];
};

CASE(container_of_and_a_last_array) {
  struct Item *item = opaque(calloc(1, sizeof *item + 20));
  struct Link *link = opaque(&item->link);
  sink = ((struct Item *)((char *)link - offsetof(struct Item, link)))->value;
  strcpy(item->text, opaque("longer than one"));
  memset(item, 0, pick(sizeof *item, sizeof *item));
  for (size_t i = 0; i < sizeof *item; i++)
    sink += ((volatile unsigned char *)item)[i];
  free(item);
}

CASE(rows_of_one_array) {
  int grid[4][4] = {{0}};
  const volatile int *cell = opaque(grid[0]);
  for (int i = 0; i < 16; i++)
    sink += cell[i];
}

struct Padded {
  char flag;
  unsigned low : 3, high : 5;
  long unused;
};
static NOINLINE int isSet(struct Padded copy) { return copy.flag && copy.low == 2; }

CASE(padding_and_unused_fields_are_only_copied) {
  struct Padded *padded = opaque(malloc(2 * sizeof *padded));
  padded[0].flag = 1;
  padded[0].low = 2;
  padded[1] = *(struct Padded *)opaque(padded);
  if (isSet(((struct Padded *)opaque(padded))[1]))
    sink = 1;
  free(padded);
}

CASE(second_test_is_made_only_if_the_first_holds) {
  int *pair = opaque(malloc(2 * sizeof(int)));
  pair[0] = 0;
  const int *seen = opaque(pair);
  if (seen[0] & (seen[1] > 3))
    puts("never");
  free(pair);
}

static NOINLINE long sum(int count, ...) {
  va_list rest;
  va_start(rest, count);
  long total = 0;
  while (count-- > 0)
    total += *va_arg(rest, long *);
  va_end(rest);
  return total;
}
static NOINLINE void dirtyTheStack(void) {
  char untouched[2048];
  opaque(untouched);
}

CASE(variable_arguments_at_reused_addresses) {
  for (int round = 0; round < 3; round++) {
    long *number = opaque(calloc(1, sizeof(long)));
    dirtyTheStack();
    if (sum(8, number, number, number, number, number, number, number, number) != 0)
      puts("never");
    free(number);
  }
}

static int byText(const void *left, const void *right) { return strcmp(*(char *const *)right, *(char *const *)left); }
static char *names[3];

CASE(the_library_writes_and_moves) {
  struct tm parts;
  const time_t epoch = 0;
  gmtime_r(&epoch, &parts);
  int ends[2];
  char first[3], second[3];
  struct iovec pieces[] = {{first, sizeof first}, {second, sizeof second}};
  if (parts.tm_year != 70 || pipe(ends) != 0 || write(ends[1], "abcdef", 6) != 6 || readv(ends[0], pieces, 2) != 6 ||
      second[2] != 'f')
    abort();
  for (int i = 0; i < 3; i++)
    names[i] = strdup(opaque(i == 0 ? "a" : i == 1 ? "b" : "c"));
  qsort((void *)names, 3, sizeof *names, byText);
  sink = (unsigned char)*names[0];
}

static volatile uint64_t boxed;
static char *volatile middle;
static void *aligned;

CASE(blocks_stay_reachable_in_odd_ways) {
  boxed = (uintptr_t)malloc(10) | 0xfff8ULL << 48;
  middle = (char *)malloc(100) + 50;
  if (posix_memalign(&aligned, 64, 100) != 0 || setvbuf(stdout, malloc(512), _IOFBF, 512) != 0)
    abort();
  volatile char *onlyInThisFrame = opaque(calloc(1, 10));
  if (!pick(0, 0))
    exit(0);
  *onlyInThisFrame = 1;
}

static jmp_buf escape;
static NOINLINE void jumpOut(int depth) {
  char untouched[256];
  opaque(untouched);
  if (depth == 0)
    longjmp(escape, 1);
  jumpOut(depth - 1);
  sink++;
}

CASE(frames_are_jumped_over) {
  long number = 1;
  if (setjmp(escape) == 0)
    jumpOut(5);
  if (sum(1, &number) != 1)
    puts("never");
}

CASE(a_child_uses_and_frees_what_it_inherits) {
  long *block = opaque(malloc(16));
  block[0] = 1;
  const pid_t child = fork();
  sink = block[0];
  free(block);
  if (child == 0)
    exit(0);
  waitpid(child, NULL, 0);
}

CASE(alignment_and_flags_in_pointers) {
  char *raw = opaque(malloc(200));
  volatile uintptr_t flagged = (((uintptr_t)raw + 63) & ~(uintptr_t)63) | 3;
  memset((char *)(flagged & ~(uintptr_t)3), 0, pick(128, 128));
  free(opaque(raw));
}
