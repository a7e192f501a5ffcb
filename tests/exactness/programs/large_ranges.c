// Copies and fills that are split into pieces, overlap in both directions, and wrap around the mirror.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { kPiece = 32 << 10, kBytes = 5 * kPiece };

static unsigned char near[kBytes];
static unsigned char far[(64 << 20) + kBytes]; // as long as the mirror, so that some part shares its place with `near`

int main(void) {
  static const size_t kLengths[] = {65, 4097, kPiece - 1, kPiece, kPiece + 1, 3 * kPiece + 5};
  static const size_t kDistances[] = {0, 1, 64, kPiece + 3};
  unsigned char *twin = far + ((uintptr_t)near - (uintptr_t)far) % (64 << 20);
  uint32_t sum = 1;
  for (size_t i = 0; i < kBytes; i += 7)
    near[i] = (sum = sum * 1103515245 + 12345) >> 16;
  for (size_t i = 0; i < sizeof kLengths / sizeof *kLengths; ++i) {
    for (size_t j = 0; j < sizeof kDistances / sizeof *kDistances; ++j) {
      const size_t length = kLengths[i];
      const size_t distance = kDistances[j];
      memmove(near + distance, near, length);
      memcpy(twin + distance, near, length);
      memset(near + length / 2, (int)sum, length / 8);
      memmove(near, near + distance, length);
      snprintf((char *)near + j, 20, "%u", sum);
      for (size_t k = 0; k < kBytes; k += 1021)
        sum = sum * 31 + near[k] + twin[k];
    }
  }
  printf("%u\n", sum);
  return 0;
}
