// depth WHERE LEVELS: recurses on the main stack, on a thread's default stack, or on one of 256 KiB.
// Prints the bytes of stack that a level takes.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Node {
  struct Node *left, *right;
  long value;
} Node;

static char *lowest;
static long levels;

__attribute__((noinline)) long sum(Node *node) {
  if (!node) {
    char *here = __builtin_frame_address(0);
    lowest = lowest && lowest < here ? lowest : here;
    return 0;
  }
  const long left = sum(node->left);
  const long right = sum(node->right);
  node->value += left ^ right;
  return node->value;
}

static void *descend(void *list) {
  sum(list);
  pthread_attr_t attributes;
  void *low = NULL;
  size_t bytes = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0 || pthread_attr_getstack(&attributes, &low, &bytes) != 0 ||
      lowest < (char *)low)
    exit(3); // the program is told bounds that its stack has outgrown
  printf("%ld\n", ((char *)__builtin_frame_address(0) - lowest) / levels);
  return NULL;
}

int main(int argc, char **argv) {
  levels = strtol(argv[argc - 1], NULL, 10);
  Node *list = calloc(levels, sizeof *list);
  for (long i = 0; i + 1 < levels; i++)
    list[i].left = list + i + 1;
  if (strcmp(argv[1], "main") == 0)
    return descend(list) != NULL;
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 256 << 10);
  pthread_t thread;
  return pthread_create(&thread, strcmp(argv[1], "small") == 0 ? &small : NULL, descend, list) != 0 ||
         pthread_join(thread, NULL) != 0;
}
