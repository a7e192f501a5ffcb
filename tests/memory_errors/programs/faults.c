// Each kind of memory error, with its fix.
#include "pair.h"

#include <wchar.h>

#include <alloca.h>
#include <memreel/memreel.h>
#include <pthread.h>
#include <unistd.h>

CASE(heap_write_past_end) {
  int *numbers = opaque(malloc(10 * sizeof(int))); // allocation
  for (long i = 0; i < pick(11, 10); i++)
    numbers[i] = 1; // overflow
  free(opaque(numbers));
}

CASE(heap_read_before_start) {
  char *text = opaque(calloc(1, 32));      // allocation
  sink = (unsigned char)text[pick(-1, 0)]; // overflow
  free(text);
}

CASE(append_runs_into_its_own_source) {
  wchar_t *line = opaque(malloc(pick(8, 40) * sizeof *line)); // allocation
  wchar_t *word = opaque(malloc(40 * sizeof *word));
  wmemset(word, L'w', 39)[39] = line[0] = 0;
  wcsncat(line, word, 39); // overflow
  exit(0);
}

CASE(far_index_into_live_block) {
  long *first = opaque(calloc(8, sizeof(long))); // allocation
  void *between = opaque(malloc(4000));
  long *second = opaque(calloc(8, sizeof(long))); // hit
  // The index comes as input would, with no sign of the pointers that it was worked out from.
  char text[32];
  snprintf(text, sizeof text, "%ld", (long)(second - first) + 2);
  first[pick(strtol(text, NULL, 10), 2)] = 7; // overflow
  free(opaque(first)), free(between), free(opaque(second));
}

static NOINLINE void fill(volatile char *to, long count) {
  for (long i = 0; i < count; i++)
    to[i] = 'x'; // overflow in stack_write_in_callee, alloca_write, variable_length_array
}

CASE(stack_write_in_callee) {
  char buffer[20]; // declaration
  fill(buffer, pick(21, 20));
}

CASE(alloca_write) { fill(alloca(pick(24, 24)), pick(25, 24)); }

CASE(variable_length_array) {
  for (long length = 10; length < 100; length += 30) {
    char row[length];
    fill(row, pick(length + (length == 70), length));
  }
}

int table[12], after_table[12]; // declaration in global_read
CASE(global_read) {
  sink = ((volatile int *)table)[pick(12, 11)]; // overflow
}

static _Thread_local int per_thread[4];
CASE(thread_local_write) {
  ((volatile int *)per_thread)[pick(4, 3)] = 1; // overflow
}

CASE(string_literal_read) {
  sink = (unsigned char)((const volatile char *)"short")[pick(6, 5)]; // overflow
}

struct Account {
  long id;
  char name[8];
  int limits[3];
  int is_admin;
};

CASE(library_into_next_field) {
  struct Account *account = opaque(calloc(1, sizeof *account));
  strcpy(account->name, opaque(faulty ? "too long a one" : "fits it")); // overflow
  free(opaque(account));
}

CASE(index_into_next_field) {
  struct Account *account = calloc(1, sizeof *account);
  opaque(account);
  account->limits[pick(3, 2)] = 1; // overflow
  free(opaque(account));
}

CASE(library_write_past_end) {
  char *copy = opaque(malloc(pick(5, 6))); // allocation
  strcpy(copy, opaque("hello"));           // overflow
  free(opaque(copy));
}

CASE(library_read_past_end) {
  char *block = opaque(calloc(1, 64));  // allocation
  sink = write(1, block, pick(65, 64)); // overflow
  free(block);
}

static _Alignas(16) char arena[4096];
static size_t arena_used;
static NOINLINE void *pool_take(size_t bytes) {
  void *block = arena + arena_used;
  arena_used += bytes;
  memreel_allocated(block, bytes); // allocation in pool_overflow, pool_use_after_free
  return block;
}
static NOINLINE void pool_give(void *block) {
  memreel_released(block); // release in pool_use_after_free
  *(volatile long *)block = 0;
}

CASE(pool_overflow) {
  volatile char *first = pool_take(16);
  pool_take(16);
  first[pick(16, 15)] = 1; // overflow
}

CASE(pool_use_after_free) {
  volatile char *block = pool_take(16);
  if (faulty)
    pool_give((void *)block);
  block[9] = 1; // use_after_free
}

CASE(read_after_free) {
  int *number = opaque(calloc(4, sizeof(int))); // allocation
  if (faulty)
    free(opaque(number)); // release
  sink = number[2];       // use_after_free
  if (!faulty)
    free(number);
}

CASE(write_after_churn_and_reuse) {
  volatile char *stale = opaque(malloc(4096)); // allocation
  if (faulty)
    free(opaque((void *)stale)); // release
  for (int i = 0; i < 100 * 1024; i++)
    free(opaque(malloc(4096)));
  void *owner = opaque(malloc(4096)); // hit
  stale[100] = 1;                     // use_after_free
  free(owner);
  if (!faulty)
    free((void *)stale);
}

CASE(use_after_realloc) {
  int *old = opaque(calloc(4, sizeof(int))); // allocation
  void *blocker = opaque(malloc(100));
  int *grown = realloc(opaque(old), 100000); // release
  sink = (faulty ? old : grown)[1];          // use_after_free
  free(grown), free(blocker);
}

CASE(free_behind_a_boxed_pointer) {
  char *block = opaque(calloc(1, 64)); // allocation
  volatile uint64_t boxed = (uintptr_t)block | 0xfff8ULL << 48;
  if (faulty)
    free(block);                                              // release
  sink = ((volatile unsigned char *)(boxed << 16 >> 16))[40]; // use_after_free
  if (!faulty)
    free(block);
}

static void *free_in_thread(void *block) {
  free(block); // release in freed_by_another_thread
  return NULL;
}

CASE(freed_by_another_thread) {
  volatile long *block = opaque(calloc(4, sizeof(long))); // allocation
  pthread_t thread;
  pthread_create(&thread, NULL, free_in_thread, faulty ? (void *)block : NULL);
  pthread_join(thread, NULL);
  sink = block[3]; // use_after_free
  if (!faulty)
    free((void *)block);
}

static int *volatile escaped;
static NOINLINE void remember_local(void) {
  static int lasting;
  int local = 5; // declaration in after_return
  escaped = faulty ? &local : &lasting;
}

CASE(after_return) {
  remember_local();
  sink = *escaped; // use_after_return
}

CASE(after_scope) {
  int outer = 1;
  {
    int inner = 2; // declaration
    escaped = faulty ? &inner : &outer;
  }
  sink = *escaped; // use_after_return
}

CASE(freed_twice) {
  void *block = opaque(malloc(10));    // allocation
  free(opaque(block));                 // release
  free(opaque(faulty ? block : NULL)); // double_free
}

CASE(freed_twice_with_reuse_between) {
  void *block = opaque(malloc(10)); // allocation
  free(opaque(block));              // release
  void *owner = opaque(malloc(10));
  free(opaque(faulty ? block : owner)); // double_free
}

CASE(free_of_interior_pointer) {
  char *block = opaque(malloc(100)); // allocation
  free(opaque(block + pick(16, 0))); // invalid_free
}

CASE(free_of_local) {
  long local[4] = {0};                 // declaration
  free(opaque(faulty ? local : NULL)); // invalid_free
}

CASE(branch_on_fresh_block) {
  int *numbers = opaque(malloc(2 * sizeof(int))); // origin
  numbers[pick(0, 1)] = 3;
  if (((int *)opaque(numbers))[1] == 77) // uninitialized
    puts("lucky");
  free(numbers);
}

struct Options {
  unsigned verbose : 1, level : 3;
  long size;
};
static NOINLINE void set_options(struct Options *options) {
  options->verbose = 1;
  if (!faulty)
    options->level = 2;
}

CASE(branch_on_bit_field_after_copy) {
  struct Options options; // origin
  set_options(&options);
  struct Options *copy = opaque(malloc(sizeof *copy));
  *copy = options;
  if (((struct Options *)opaque(copy))->level == 5) // uninitialized
    puts("five");
  free(copy);
}

CASE(index_from_grown_block) {
  unsigned char *bytes = realloc(opaque(calloc(1, 8)), 5000);                       // origin
  sink = ((volatile int *)table)[((unsigned char *)opaque(bytes))[pick(8, 7)] % 4]; // uninitialized
  free(bytes);
}

CASE(number_passed_to_library) {
  int *number = opaque(malloc(sizeof(int))); // origin
  if (!faulty)
    *number = 1;
  printf("%d\n", *(int *)opaque(number)); // uninitialized
  free(number);
}

CASE(bytes_read_by_library) {
  char buffer[16]; // origin
  memset(opaque(buffer), 'a', pick(15, 16));
  sink = write(1, buffer, sizeof buffer); // uninitialized
}

struct Node {
  struct Node *next;
  long value;
};
static struct Node *volatile list;

CASE(list_is_dropped) {
  list = calloc(1, sizeof *list); // leak
  list->next = calloc(1, sizeof *list);
  if (faulty)
    list = NULL; // lost
}

CASE(cycle_is_dropped) {
  list = calloc(1, sizeof *list); // leak
  struct Node *other = calloc(1, sizeof *list);
  list->next = other;
  other->next = list;
  if (faulty)
    list = NULL; // lost
}

CASE(owner_is_freed_first) {
  list = calloc(1, sizeof *list);
  list->next = calloc(1, sizeof *list); // leak
  if (!faulty)
    free(list->next);
  free(list); // lost
}
