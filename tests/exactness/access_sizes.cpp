// Counts the plain loads and stores in a trace, as programs/counters.c does in a running program.
#include <memreel/trace.h>

#include <cstdio>

int main(int, char **argv) {
  constexpr size_t kLargest = 16;
  long counts[2][kLargest + 1] = {};
  memreel::Cursor cursor = memreel::Trace(argv[1]).read();
  while (const memreel::Access *access = cursor.next())
    if (!access->site->range && !access->site->library && access->value.size() <= kLargest)
      ++counts[access->isWrite()][access->value.size()];
  for (size_t size = 1; size <= kLargest; size *= 2)
    std::printf("%zu bytes: %ld reads, %ld writes\n", size, counts[0][size], counts[1][size]);
}
