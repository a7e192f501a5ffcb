// Ordinary control flow, for comparing lines and values with gdb's.
struct Point {
  int x, y;
};
volatile int sink;

__attribute__((noinline)) void probe(void) { sink = sink + 1; }

static int gcd(int left, int right) {
  while (right != 0) {
    int rest = left % right;
    probe();
    left = right;
    right = rest;
  }
  return left;
}

__attribute__((noinline)) unsigned collatz(unsigned number, int steps) {
  if (number == 1 || steps > 4)
    return steps;
  unsigned next = number % 2 ? 3 * number + 1 : number / 2;
  probe();
  unsigned found = collatz(next, steps + 1);
  sink = found;
  return found;
}

static int classify(struct Point point) {
  int kind = 0;
  switch (point.x % 3) {
  case 0:
    kind = point.y;
    break;
  case 1:
    kind = -point.y;
    probe();
    break;
  default:
    kind = gcd(point.x * 6, point.y * 4);
  }
  return kind;
}

int main(int argc, __attribute__((unused)) char **argv) {
  long total = 0;
  for (int index = argc; index < argc + 4; ++index) {
    struct Point point = {index, 2 * index + 1};
    short small = (short)(index * -300);
    total += classify(point) + small;
    probe();
    sink = small;
  }
  total += collatz(argc + 6, 0);
  sink = (int)total;
  return 0;
}
