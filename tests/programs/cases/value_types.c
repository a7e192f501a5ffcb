// Checks that booleans, floats, pointers, vectors, bit-fields and structs are recorded bit for bit.
#include "../expect.h"

// NOLINTBEGIN(bugprone-multi-level-implicit-pointer-conversion): pointers are among the values

typedef float Floats __attribute__((vector_size(16)));
typedef struct {
  uint64_t low, high;
} Pair;

volatile _Bool flag;
volatile float single;
volatile double twice;
volatile Floats quad;
void *volatile pointer;
volatile struct __attribute__((packed)) {
  uint8_t tag;
  uint32_t unaligned;
} packed;
struct {
  uint32_t a : 3, b : 17, c : 12;
} bits;
Pair pair;
char *pointers[32];

NOINLINE Pair make_pair(uint64_t seed) { return (Pair){seed + 1, seed + 2}; }

NOINLINE void fill_pointers(char *base) {
  for (int i = 0; i < 32; i++)
    pointers[i] = base + i;
}

int main(void) {
  static const Floats lanes = {1.5f, -2.25f, 3e10f, 4e-10f};
  static char text[32];
  flag = 1;
  single = 1.5f;
  twice = -2.5;
  quad = lanes;
  pointer = text;
  packed.unaligned = 0xa1b2c3d4;
  bits.a = 5, bits.b = 0x12345, bits.c = 0xabc;
  pair = make_pair(0x7100000000000000);
  fill_pointers(text);
  REQUIRE(flag && single == 1.5f && twice == -2.5 && pointer == text);
  Floats copy = quad;
  REQUIRE(copy[1] == -2.25f && packed.unaligned == 0xa1b2c3d4);

  for (int i = 0; i < 2; i++) {
    const char *kind = i ? "write" : "read";
    expect_integer(kind, &flag, 1, 1, 1);
    expect_integer(kind, &single, 4, 0x3fc00000, 1);
    expect_integer(kind, &twice, 8, 0xc004000000000000, 1);
    expect_integer(kind, &pointer, 8, (uintptr_t)text, 1);
    expect_integer(kind, (volatile char *)&packed + 1, 4, 0xa1b2c3d4, 1);
    expect_bytes(kind, &quad, 16, &lanes, 1);
  }
  EXPECT_LAST(bits, 5 | 0x12345 << 3 | 0xabcu << 20);
  EXPECT_LAST(pair.low, 0x7100000000000001);
  EXPECT_LAST(pair.high, 0x7100000000000002);
  for (int i = 0; i < 32; i++)
    EXPECT_LAST(pointers[i], (uintptr_t)(text + i));
}
// NOLINTEND(bugprone-multi-level-implicit-pointer-conversion)
