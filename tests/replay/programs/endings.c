// Stores 1, 2 and 3, fails in the way that its argument names, and would then store 4 and 5, all without a branch.
#include <stdint.h>
#include <string.h>

#define AROUND(name, failing)                                                                                          \
  __attribute__((noinline)) static void name(volatile long *place, long number) {                                      \
    (void)place, (void)number;                                                                                         \
    steps[0] = 0x5eed0001;                                                                                             \
    steps[1] = 0x5eed0002;                                                                                             \
    steps[2] = 0x5eed0003;                                                                                             \
    failing;                                                                                                           \
    steps[3] = 0x5eed0004;                                                                                             \
    steps[4] = 0x5eed0005;                                                                                             \
  }

static volatile long steps[5];
static const long kConstant[2] = {77, 78};
static volatile long zero;

AROUND(load, (void)*place)
AROUND(store, *place = number)
AROUND(increment, *place = *place + 1)
AROUND(divide, *place = 1000 / number)
AROUND(copy, memcpy((void *)place, kConstant, sizeof kConstant))
AROUND(fill, memset((void *)place, 0, 1000 + number))

int main(int argc, char **argv) {
  const char *way = argv[argc - 1];
  const long none = zero;
  volatile long *null = (volatile long *)(none + 16);
  volatile long *wild = (volatile long *)(none + 0x4141414141414140);
  volatile long *constant = (volatile long *)((uintptr_t)kConstant + none);
  volatile long *place = strstr(way, "null") ? null : strstr(way, "wild") ? wild : constant;
  if (strstr(way, "load"))
    load(place, none);
  else if (strstr(way, "store"))
    store(place, none);
  else if (strstr(way, "increment"))
    increment(place, none);
  else if (strstr(way, "copy"))
    copy(place, none);
  else if (strstr(way, "fill"))
    fill(place, none);
  else
    divide(&zero, none);
  return 0;
}
