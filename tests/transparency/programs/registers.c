// Keeps a value in every register, so that a hook which changes one changes the result.
#include <stdio.h>

volatile unsigned long in[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
_Thread_local volatile unsigned long out;

int main(void) {
  unsigned long a = in[0], b = in[1], c = in[2], d = in[3], e = in[4];
  unsigned long f = in[5], g = in[6], h = in[7], i = in[8], j = in[9];
  for (int n = 0; n < 100; n++)
    a += j ^ in[n & 15], b += a, c ^= b, d += c, e ^= d, f += e, g ^= f, h += g, i ^= h, j += i;
  out = j;
  printf("%lx\n", out);
}
