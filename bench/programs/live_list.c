// Builds a list of as many blocks as its argument says, and walks it while all of them are live.
#include <stdio.h>
#include <stdlib.h>

struct Node {
  struct Node *next;
  long value;
};

struct Node *volatile head;

int main(int argc, char **argv) {
  for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; --left) {
    struct Node *node = malloc(sizeof *node);
    *node = (struct Node){head, left};
    head = node;
  }
  long sum = 0;
  for (const struct Node *node = head; node; node = node->next)
    sum += node->value;
  printf("%ld\n", sum);
  return 0;
}
