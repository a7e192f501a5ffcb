// Structs whose use can be worked out by hand. The argument is how often to visit them.
#include <stdlib.h>
#include <string.h>

enum { kCount = 64 };

// 128 bytes, with a hot field in each of its two lines.
struct Split {
  char flag;
  long key;
  long written;
  char unused[96];
  long value;
};
static _Alignas(4096) volatile struct Split splits[kCount];

struct Point {
  int x, y;
};
struct Shape {
  long id;
  struct Point corners[2];
};
static volatile struct Shape shape;
static volatile struct Point origin;

struct Label {
  long length;
  char text[120];
};
struct Label labels[2];

struct Message {
  char kind;
  long id;
  char urgent;
  char body[];
};

__attribute__((noinline)) static void visit(long rounds) {
  for (long round = 0; round < rounds; round++)
    for (int i = 0; i < kCount; i++) {
      (void)splits[i].key;
      (void)splits[i].value;
    }
}

__attribute__((noinline)) static void prepare(void) {
  splits[0].written = 1;
  (void)splits[0].flag;
}

__attribute__((noinline)) static void nest(void) {
  origin.x = 1;
  origin.y = 2;
  (void)shape.corners[1].y;
}

__attribute__((noinline)) void copyLabel(void) {
  labels[0].length = 3;
  __asm__ volatile("" ::: "memory");
  labels[1] = labels[0];
}

__attribute__((noinline)) static void send(void) {
  struct Message *message = malloc(sizeof *message + 40);
  volatile struct Message *seen = message;
  seen->kind = 1;
  seen->id = 2;
  seen->body[30] = 3;
  (void)seen->body[30];
  free(message);
}

int main(int argc, char **argv) {
  prepare();
  visit(argc > 1 ? strtol(argv[1], NULL, 10) : 1);
  nest();
  copyLabel();
  send();
  return 0;
}
