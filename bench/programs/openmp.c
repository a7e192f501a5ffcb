// OpenMP: two threads multiply a sparse matrix by a vector, again and again. The size is the number of products.
#include "common.h"

enum { kRows = 1 << 16, kInRow = 16 };

static uint32_t columns[kRows][kInRow];
static float weights[kRows][kInRow];
static float vectors[2][kRows];

int main(int argc, char **argv) {
  const long products = sizeArgument(argc, argv, 900);
  uint64_t random = 1;
  for (int row = 0; row < kRows; row++) {
    vectors[0][row] = (float)(nextRandom(&random) % 1000);
    for (int i = 0; i < kInRow; i++) {
      columns[row][i] = (row + nextRandom(&random) % 4096) % kRows;
      weights[row][i] = 1.0F / kInRow;
    }
  }
  for (long product = 0; product < products; product++) {
    const float *from = vectors[product % 2];
    float *to = vectors[1 - product % 2];
#pragma omp parallel for num_threads(2)
    for (int row = 0; row < kRows; row++) {
      float sum = 0;
      for (int i = 0; i < kInRow; i++)
        sum += weights[row][i] * from[columns[row][i]];
      to[row] = sum;
    }
  }
  uint64_t checksum = 0;
  for (int row = 0; row < kRows; row++)
    checksum = mix(checksum, (uint64_t)vectors[products % 2][row]);
  return printChecksum(checksum);
}
