// Checks accesses before a throw, in the destructors of several unwound frames, in handlers and after a rethrow.
//
// also: static
#include "../expect.h"

constexpr int DEPTH = 5, ROUNDS = 100;
volatile uint32_t entered, unwound, returned, caught;

struct Guard {
  int depth;
  ~Guard() { unwound = 0x8520 + depth; }
};

NOINLINE void descend(int depth) {
  Guard guard{depth};
  entered = 0x8510 + depth;
  if (depth == DEPTH)
    throw 0x8540;
  descend(depth + 1);
  returned = 0x8530;
}

NOINLINE void relay() {
  try {
    descend(1);
  } catch (int code) {
    caught = code + 1;
    throw;
  }
}

int main() {
  for (int i = 0; i < ROUNDS; i++) {
    try {
      relay();
    } catch (int code) {
      caught = code + 2;
    }
  }
  for (int depth = 1; depth <= DEPTH; depth++) {
    EXPECT_WRITE(entered, 0x8510 + depth, ROUNDS);
    EXPECT_WRITE(unwound, 0x8520 + depth, ROUNDS);
  }
  EXPECT_WRITE(returned, 0x8530, 0);
  EXPECT_WRITE(caught, 0x8541, ROUNDS);
  EXPECT_WRITE(caught, 0x8542, ROUNDS);
  EXPECT_LAST(unwound, 0x8521);
}
