// Crashes in the way that its argument names. A comment with an @ names its line for the tests.
#include <assert.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

struct Node {
  long key, spare;
  struct Node *next;
};
struct Connection {
  char name[16];
  struct Node *peer;
};

volatile long sink, number;
volatile size_t length = 24;
const char *volatile text = "a name that is too long";
struct Node node, *volatile held;
struct Connection connection, spare;
long table[8], *volatile tablePointer = table;
void (*volatile callback)(void);

APART void visit(struct Connection *volatile each) {
  sink = each->peer->key; // @visit
}

APART void null(void) {
  held = NULL;     // @null
  held->spare = 1; // @null-use
}

APART void freed(void) {
  held = malloc(1 << 20); // @freed-allocate
  free(held);             // @freed-free
  sink = held->key;       // @freed-use
}

APART void dangling(void) {
  held = malloc(sizeof *held);
  held->next = NULL;
  free(held);             // @dangling-free
  sink = held->next->key; // @dangling-use
}

APART void twice(void) {
  held = malloc(sizeof *held);
  free(held); // @twice-first
  free(held); // @twice-second
}

APART void field(void) {
  connection.peer = &node;
  strcpy(connection.name, text); // @field
  visit(&connection);
}

APART void indexed(void) {
  struct Connection *volatile each = &connection;
  each->peer = &node;
  for (size_t i = 0; i < length; ++i)
    each->name[i] = 'x'; // @indexed
  visit(each);
}

APART void neighbour(void) {
  long *volatile first = malloc(24); // @neighbour-allocate
  struct Connection *second = malloc(sizeof *second);
  second->peer = &node;
  long *end = first + length / 3;
  for (volatile long *at = first; at < end; ++at)
    *at = 16; // @neighbour
  visit(second);
}

APART void whole(void) {
  *(struct Node *volatile *)&spare.peer = NULL; // @whole
  memcpy(&connection, &spare, length);
  visit(&connection);
}

APART void wild(void) {
  number = 1L << 40;           // @wild
  sink = tablePointer[number]; // @wild-use
}

APART void library(void) {
  text = NULL;         // @library
  sink = strlen(text); // @library-use
}

APART void copy(void) {
  text = NULL;                       // @copy
  memcpy(&connection, text, length); // @copy-use
}

APART void call(void) {
  callback = NULL; // @call
  callback();      // @call-use
  sink = 0;
}

APART void divide(void) {
  number = 0;           // @divide
  sink = 1000 / number; // @divide-use
}

// No access lies between the call and the division.
APART void divideLate(void) {
  number = 0; // @divideLate
  const long divisor = number;
  srand(1);
  if (1000 / divisor > 3) // @divideLate-use
    abort();
}

APART long descend(long depth) {
  volatile long room[8];
  room[0] = depth;
  return number ? 0 : descend(depth + 1) + room[0];
}
APART void overflow(void) { sink = descend(0); }

APART void asserts(void) {
  assert(number == 1); // @asserts
}

static void giveUp(int signal) {
  sink = signal;
  abort();
}
APART void handled(void) {
  signal(SIGSEGV, giveUp);
  null();
}

APART void killed(void) { raise(SIGKILL); }
APART void fine(void) { sink = 1; }

int main(int argc, char **argv) {
#define CASE(name)                                                                                                     \
  if (argc > 1 && strcmp(argv[1], #name) == 0)                                                                         \
  name()
  CASE(null);
  CASE(freed);
  CASE(dangling);
  CASE(twice);
  CASE(field);
  CASE(indexed);
  CASE(neighbour);
  CASE(whole);
  CASE(wild);
  CASE(library);
  CASE(copy);
  CASE(call);
  CASE(divide);
  CASE(divideLate);
  CASE(overflow);
  CASE(asserts);
  CASE(handled);
  CASE(killed);
  CASE(fine);
  return 0;
}
