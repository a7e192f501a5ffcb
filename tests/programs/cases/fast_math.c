// Checks that under -ffast-math and -mfma the trace holds the results really stored, however they were computed.
//
// flags: -ffast-math -mfma -lm
// needs: x86_64
#include "../expect.h"

typedef volatile union {
  uint64_t bits;
  double real;
} Double;
typedef volatile union {
  uint32_t bits;
  float real;
} Float;

// The product of the first two is 1 - 2^-60: only a fused operation sees that it is not 1.
volatile double above = 1 + 0x1p-30, below = 1 - 0x1p-30, minus_one = -1, tiny = 0x1p-1000;
volatile float seven = 7;
Double fused, flushed, sum;
Float estimated;
double terms[100];

NOINLINE double add_up(const double *values, int length) {
  double total = 0;
  for (int i = 0; i < length; i++)
    total += values[i];
  return total;
}

int main(void) {
  fused.real = above * below + minus_one;
  flushed.real = tiny * 0x1p-50;
  estimated.real = 1 / __builtin_sqrtf(seven);
  for (int i = 0; i < 100; i++)
    terms[i] = above / (i + 1);
  sum.real = add_up(terms, 100);

  EXPECT_WRITE(fused, fused.bits, 1);
  EXPECT_WRITE(flushed, flushed.bits, 1);
  EXPECT_WRITE(estimated, estimated.bits, 1);
  EXPECT_WRITE(sum, sum.bits, 1);
  expect_last_bytes(terms, sizeof terms, terms);
}
