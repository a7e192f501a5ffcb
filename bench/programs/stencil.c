// Dense floating point: heat spreads over a square grid, each cell taking the mean of its neighbours. The size is the
// number of steps.
#include "common.h"

enum { kSide = 512 };

static void spread(const double (*restrict from)[kSide], double (*restrict to)[kSide]) {
  for (int row = 1; row < kSide - 1; row++)
    for (int column = 1; column < kSide - 1; column++)
      to[row][column] = 0.2 * (from[row][column] + from[row - 1][column] + from[row + 1][column] +
                               from[row][column - 1] + from[row][column + 1]);
}

int main(int argc, char **argv) {
  const long steps = sizeArgument(argc, argv, 2000);
  double (*grids)[kSide][kSide] = calloc(2, sizeof *grids);
  require(grids != NULL, "allocation");
  uint64_t random = 1;
  for (int row = 1; row < kSide - 1; row++)
    for (int column = 1; column < kSide - 1; column++)
      grids[0][row][column] = nextRandom(&random) % 1000;
  for (long step = 0; step < steps; step++)
    spread(grids[step % 2], grids[1 - step % 2]);
  uint64_t checksum = 0;
  for (int row = 0; row < kSide; row++)
    checksum = mix(checksum, (uint64_t)grids[steps % 2][row][row]);
  free(grids);
  return printChecksum(checksum);
}
