// The mirror's worst case: fills an array far larger than it with random words, then reads it back.
// The size is the array's, in KiB.
#include "common.h"

int main(int argc, char **argv) {
  const size_t count = (size_t)sizeArgument(argc, argv, 1 << 20) * 1024 / sizeof(uint64_t);
  uint64_t *words = malloc(count * sizeof *words);
  require(words != NULL, "allocation");
  uint64_t random = 1;
  for (size_t i = 0; i < count; i++) {
    nextRandom(&random);
    words[i] = random;
  }
  uint64_t checksum = 0;
  for (size_t i = 0; i < count; i++)
    checksum += words[i];
  free(words);
  return printChecksum(checksum);
}
