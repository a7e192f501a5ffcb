// Short-lived blocks: each is written, read and freed a few allocations later. The size is the number of blocks.
#include "common.h"

enum { kLive = 16 };

int main(int argc, char **argv) {
  const long count = sizeArgument(argc, argv, 10000000);
  uint64_t *live[kLive] = {0};
  uint64_t random = 1, checksum = 0;
  for (long i = 0; i < count + kLive; i++) {
    uint64_t **place = &live[i % kLive];
    if (*place) {
      checksum = mix(checksum, **place);
      free(*place);
    }
    *place = i < count ? malloc(16 + nextRandom(&random) % 8 * 16) : NULL;
    if (*place)
      **place = random;
  }
  return printChecksum(checksum);
}
