#include <stdint.h>

volatile uint32_t features[4];

static __attribute__((noinline)) void detect(uint32_t *found, uint32_t count) {
  for (uint32_t i = 0; i < count; i++)
    found[i] = i + 1;
}

int has_feature(uint32_t count) {
  uint32_t found[4];
  detect(found, count);
  for (uint32_t i = 0; i < count; i++)
    features[i] = found[i];
  return features[1] == 2;
}
