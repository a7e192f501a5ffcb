// Reaches `probe` by every kind of path, and stores the number of each.
#include <csetjmp>
#include <cstdlib>

#define APART extern "C" __attribute__((noinline))

static volatile long seen;
static volatile int work;
static std::jmp_buf landing;

/// Long enough for short epochs to end at every depth.
__attribute__((always_inline)) static inline void pass() {
#pragma nounroll
  for (int i = 0; i < 40; ++i)
    work = i;
}

// Merged calls would have no line.
APART __attribute__((nomerge)) void probe(long path) {
  pass();
  seen = 0x5eed0000 + path;
}

__attribute__((always_inline)) static inline void innerInlined() { probe(2); }
__attribute__((always_inline)) static inline void outerInlined() { innerInlined(); }

APART void descend(int depth) {
  if (depth > 0)
    descend(depth - 1);
  else
    probe(3);
  if (depth == 2)
    probe(4);
  pass();
}

APART int compare(const void *, const void *) {
  probe(5);
  return 0;
}

APART void sorter() {
  int pair[2] = {};
  std::qsort(pair, 2, sizeof *pair, compare);
  probe(6);
}

namespace {
struct Guard {
  __attribute__((noinline)) ~Guard() { probe(7); }
};
} // namespace

APART void thrower() {
  pass();
  throw 1;
}

APART void guarded() {
  const Guard guard;
  thrower();
}

APART void catcher() {
  try {
    guarded();
  } catch (int) {
    probe(8);
  }
  probe(9);
}

APART void jumper() {
  probe(10);
  std::longjmp(landing, 1);
}

APART void between() { jumper(); }

APART void lander() {
  if (setjmp(landing) == 0)
    between();
  probe(11);
}

int main() {
  probe(1);
  outerInlined();
  descend(4);
  sorter();
  catcher();
  lander();
  probe(12);
}
