// Variables of many kinds, in registers and in memory, that end in a crash.
#include <stdio.h>
#include <stdlib.h>

enum Colour { Red, Green = 5, Blue };
typedef struct Header {
  struct Header *next;
  char tag;
} Header;
struct Pair {
  Header header;
  int left, right;
  unsigned flag : 3;
};
struct Job {
  int id;
  const char *name;
} job;

int table[4] = {10, 20, 30, 40};
int untouched = 77;
const char *volatile escape;
volatile double kept;
Header *all;

__attribute__((noinline)) Header *make(size_t size) {
  char *bytes = malloc(size);
  Header *header = (Header *)bytes;
  header->next = all;
  return all = header;
}

__attribute__((noinline)) int fibonacci(int n) {
  if (n < 2)
    return n;
  int first = fibonacci(n - 1);
  int second = fibonacci(n - 2);
  escape = 0;
  return first + second;
}

static inline int scaled(int value, int factor) {
  table[0] = value * factor; // in scaled
  return value * factor;
}

__attribute__((noinline)) void fail(struct Job *which, int code, const char *why) {
  which->id = code;
  escape = why;
  abort(); // fails
}

static inline void check(int total, enum Colour colour) {
  if (total > 0)
    fail(total > 100000 ? 0 : &job, total + colour, total % 2 ? "odd" : "even");
}

__attribute__((noinline)) long sumUpTo(int count) {
  long onlyPrinted = 0;
#pragma clang loop unroll(disable) vectorize(disable)
  for (int index = 0; index < count; ++index) {
    onlyPrinted += table[index % 4] ^ index;
    table[3] = index; // each pass
  }
  printf("sum=%ld\n", onlyPrinted);
  return count;
}

int main(int argc, char **argv) {
  struct Pair *pair = (struct Pair *)make(sizeof *pair);
  pair->left = 1;
  pair->right = -2; // sets right
  pair->flag = 5;
  job.name = "first";
  double ratio = argc / 4.0;
  kept = ratio;
  sumUpTo(argc > 1 ? (int)strtol(argv[1], NULL, 10) : 6);
  int total = scaled(fibonacci(argc + 3), 7);
  check(total, argc > 5 ? Red : Blue);
  return ratio > 1;
}
