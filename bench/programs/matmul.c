// Dense matrix multiplication by the textbook's three loops. The inner loop walks down a column, so about every second
// access misses the first-level cache. The size is the matrices' order.
#include "common.h"

static double *randomMatrix(size_t order, uint64_t *random) {
  double *matrix = malloc(order * order * sizeof *matrix);
  require(matrix != NULL, "allocation");
  for (size_t i = 0; i < order * order; i++)
    matrix[i] = nextRandom(random) % 16;
  return matrix;
}

int main(int argc, char **argv) {
  const size_t order = (size_t)sizeArgument(argc, argv, 700);
  uint64_t random = 1;
  double *left = randomMatrix(order, &random);
  double *right = randomMatrix(order, &random);
  double *product = randomMatrix(order, &random);
  for (size_t row = 0; row < order; row++) {
    for (size_t column = 0; column < order; column++) {
      double sum = 0;
      for (size_t i = 0; i < order; i++)
        sum += left[row * order + i] * right[i * order + column];
      product[row * order + column] = sum;
    }
  }
  uint64_t checksum = 0;
  for (size_t i = 0; i < order * order; i++)
    checksum = mix(checksum, (uint64_t)product[i]);
  free(product);
  free(right);
  free(left);
  return printChecksum(checksum);
}
