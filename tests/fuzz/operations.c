/* A seed whose recipes have many kinds of instruction, and whose log has a signal handler. */
#include <math.h>
#include <signal.h>
#include <string.h>

typedef int Ints __attribute__((vector_size(16)));
typedef double Doubles __attribute__((vector_size(16)));

Ints ints = {3, -5, 70000, 9};
Doubles doubles = {1.5, -2.25};
unsigned __int128 wide = 12345;
unsigned long word = 0x123456789;
char text[300];

static void handle(int signal) { word += signal; }

__attribute__((noinline)) static long mix(int choice) {
  switch (choice) {
  case 0:
    ints = __builtin_shufflevector(ints, ints * ints, 7, 0, 5, 2) >> 1;
    return __builtin_reduce_add(ints);
  case 1:
    doubles = doubles * doubles / (doubles + 1);
    return (long)sqrt(fabs(doubles[word & 1]));
  case 2:
    wide = wide * word / 7 + (wide << (word & 63));
    return __builtin_popcountl(word) + __builtin_bswap64(word);
  case 3:
    memset(text, (int)word, word % sizeof text);
    return __builtin_reduce_or(ints < 5);
  default:
    ints[word & 3] = (int)(word % 11);
    return (long)__builtin_rotateleft64(word, choice);
  }
}

int main(void) {
  signal(SIGUSR1, handle);
  for (int i = 0; i < 20; ++i) {
    word += mix(i % 5);
    if (i == 10)
      raise(SIGUSR1);
  }
  return 0;
}
