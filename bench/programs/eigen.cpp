// Vector floating point: Eigen multiplies matrices and solves systems. The size is the order of the matrices.
#include "common.h"

#include <Eigen/Core>
#include <Eigen/LU>

int main(int argc, char **argv) {
  const long order = sizeArgument(argc, argv, 470);
  uint64_t random = 1;
  uint64_t checksum = 0;
  for (int round = 0; round < 8; ++round) {
    Eigen::MatrixXd factor(order, order);
    for (double &entry : factor.reshaped())
      entry = nextRandom(&random) % 2001 / 1000.0 - 1;
    Eigen::MatrixXd system = factor * factor.transpose();
    system.diagonal().array() += 1;
    const Eigen::MatrixXd solution = system.partialPivLu().solve(factor);
    checksum = mix(checksum, static_cast<uint64_t>(solution.norm() * 1e6));
  }
  return printChecksum(checksum);
}
