// Checks a program with its own traced memcpy and kin, which the compiler's copies and the runtime then reach too.
#include "../expect.h"
#include <string.h>

#define OWN __attribute__((no_builtin, noinline))

OWN void *memcpy(void *to, const void *from, size_t size) {
  for (size_t i = 0; i < size; i++)
    ((volatile char *)to)[i] = ((const char *)from)[i];
  return to;
}

OWN void *memset(void *to, int byte, size_t size) {
  for (size_t i = 0; i < size; i++)
    ((volatile char *)to)[i] = (char)byte;
  return to;
}

OWN int bcmp(const void *left, const void *right, size_t size) {
  int differs = 0;
  for (size_t i = 0; i < size; i++)
    differs |= ((const volatile char *)left)[i] != ((const char *)right)[i];
  return differs;
}

struct {
  uint64_t words[500];
} source, target;
volatile uint64_t after;

static NOINLINE void assign(void) { target = source; }

int main(void) {
  for (int round = 1; round < 5; round++) {
    __builtin_memset(&source, round, sizeof source);
    assign();
    after += 1;
  }
  EXPECT_LAST(target.words[499], 0x0404040404040404);
  EXPECT_RISES(after, 4);
}
