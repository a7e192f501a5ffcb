// Checks that each way to allocate, map and release is noted with its size and the line that asked for it.
//
// also: static
#define _GNU_SOURCE
#include "../expect.h"
#include <malloc.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 1 << 16 };
void *volatile block, *volatile old;
static volatile size_t too_much = SIZE_MAX / 2;
static const char *volatile text = "by the library";

#define EXPECT_BLOCK(allocation, size)                                                                                 \
  (EXPECT_HEAP(Allocate, block = (allocation), size, __LINE__), free(block), EXPECT_HEAP(Release, block, 0, __LINE__))

static void *aligned(size_t size) {
  void *result = 0;
  REQUIRE(posix_memalign(&result, 64, size) == 0);
  return result;
}

static void allocate(void) {
  EXPECT_BLOCK(malloc(101), 101);
  EXPECT_BLOCK(malloc(5 << 20), 5 << 20);
  EXPECT_BLOCK(calloc(3, 34), 102);
  EXPECT_BLOCK(realloc(old, 103), 103);
  EXPECT_BLOCK(aligned_alloc(64, 128), 128);
  EXPECT_BLOCK(memalign(256, 105), 105);
  EXPECT_BLOCK(valloc(106), 106);
  EXPECT_BLOCK(pvalloc(107), getpagesize());
  EXPECT_BLOCK(strdup(text), 15);
  EXPECT_HEAP(Allocate, block = aligned(108), 108, 0);
}

static void resize(void) {
  old = malloc(109);
  REQUIRE(!(block = realloc(old, too_much)) && !(block = malloc(too_much)));
  EXPECT_HEAP(Allocate, block = realloc(old, 9000), 9000, __LINE__), EXPECT_HEAP(Release, old, 0, __LINE__);
  REQUIRE(!(old = realloc(block, 0))), EXPECT_HEAP(Release, block, 0, __LINE__);
}

static void map(void) {
  EXPECT_HEAP(Map, old = mmap(0, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), PAGE, __LINE__);
  block = mremap(old, PAGE, 9 * PAGE, MREMAP_MAYMOVE), EXPECT_HEAP(Unmap, old, PAGE, __LINE__);
  EXPECT_HEAP(Map, block, 9 * PAGE, __LINE__ - 1);
  munmap((char *)block + PAGE, PAGE - 1), EXPECT_HEAP(Unmap, (char *)block + PAGE, PAGE, __LINE__);
}

int main(void) {
  allocate();
  resize();
  map();
}
