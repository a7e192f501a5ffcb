// Checks that another allocator library still serves the program, and that each of its blocks is noted once.
#include "../../expect.h"

extern size_t allocations;
void *volatile block;

int main(void) {
  const size_t before = *(volatile size_t *)&allocations;
  EXPECT_HEAP(Allocate, block = calloc(3, 100), 300, __LINE__);
  void *old = block;
  EXPECT_HEAP(Allocate, block = realloc(old, 500), 500, __LINE__);
  EXPECT_HEAP(Release, (free(block), block), 0, __LINE__);
  REQUIRE(*(volatile size_t *)&allocations >= before + 2);
}
