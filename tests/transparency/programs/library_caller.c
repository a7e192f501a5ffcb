// Calls a shared library's function directly and through a pointer, with values that nothing could predict.
#include <stdio.h>

int twice(int value);

int (*volatile pointer)(int) = twice;
volatile int result;

void newer_host_api(void) {}

int main(void) {
  unsigned random = 1;
  for (int i = 0; i < 100000; i++) {
    random = random * 1664525 + 1013904223;
    result = twice((int)(random >> 2));
    result = pointer((int)(random >> 3));
  }
  result = twice(4711);
  printf("%d\n", result);
}
