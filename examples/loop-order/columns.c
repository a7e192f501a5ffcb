// Sums each column of a matrix. Build with -DFIXED for the loops as `memreel cache` advises.
#include <stdio.h>
#include <stdlib.h>

enum { kRows = 1500, kColumns = 1500 };
static unsigned matrix[kRows][kColumns];
static unsigned sums[kColumns];

static void addColumns(void) {
#ifndef FIXED
  for (int column = 0; column < kColumns; column++)
    for (int row = 0; row < kRows; row++)
      sums[column] += matrix[row][column];
#else
  for (int row = 0; row < kRows; row++)
    for (int column = 0; column < kColumns; column++)
      sums[column] += matrix[row][column];
#endif
}

int main(int argc, char **argv) {
  const long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 4;
  for (int row = 0; row < kRows; row++)
    for (int column = 0; column < kColumns; column++)
      matrix[row][column] = row ^ column;
  for (long round = 0; round < rounds; round++)
    addColumns();
  unsigned checksum = 0;
  for (int column = 0; column < kColumns; column++)
    checksum = checksum * 31 + sums[column];
  printf("%u\n", checksum);
  return 0;
}
