// What every benchmark program shares: its size argument, repeatable random numbers and its checksum.
#pragma once

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static inline long sizeArgument(int argc, char **argv, long usual) {
  if (argc < 2)
    return usual;
  char *end;
  const long size = strtol(argv[1], &end, 10);
  if (*end || size < 1) {
    fprintf(stderr, "%s: the size must be a positive number, such as %ld\n", argv[0], usual);
    exit(2);
  }
  return size;
}

static inline void require(int condition, const char *what) {
  if (!condition) {
    fprintf(stderr, "failed: %s\n", what);
    exit(1);
  }
}

static inline uint32_t nextRandom(uint64_t *state) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(*state >> 33);
}

static inline uint64_t mix(uint64_t checksum, uint64_t value) { return (checksum ^ value) * 1099511628211U + 1; }

static inline int printChecksum(uint64_t checksum) {
  printf("%016" PRIx64 "\n", checksum);
  return 0;
}
