// Checks that counters raised by an OpenMP team of 8 read 1, 2, 3... in the merged trace.
//
// needs: native
#include "../../expect.h"

enum { THREADS = 8, ROUNDS = 800, REGIONS = 3 };
volatile uint64_t critical, single, between;
uint64_t atomic;

int main(void) {
  REQUIRE(setenv("OMP_WAIT_POLICY", "passive", 1) == 0);
  for (int region = 0; region < REGIONS; region++) {
    between += 1;
#pragma omp parallel num_threads(THREADS)
    {
      REQUIRE(between == (uint64_t)region + 1);
#pragma omp for schedule(static, 1)
      for (int i = 0; i < ROUNDS; i++) {
#pragma omp critical
        critical += 1;
#pragma omp atomic
        atomic += 1;
      }
#pragma omp single
      single += 1;
      REQUIRE(single == (uint64_t)region + 1);
    }
  }
  EXPECT_RISES(critical, REGIONS * ROUNDS);
  EXPECT_RISES(atomic, REGIONS * ROUNDS);
  EXPECT_RISES(single, REGIONS);
  EXPECT_RISES(between, REGIONS);
  EXPECT_THREADS(THREADS);
}
