// A debugging allocator, which fills new blocks with 0x55 and never reuses one.
#include <stddef.h>
#include <string.h>

static _Alignas(16) char arena[1 << 20];
static size_t used;

void *malloc(size_t size) {
  void *block = arena + used;
  used += (size + 15) & -16;
  return memset(block, 0x55, size);
}

void *calloc(size_t count, size_t size) { return memset(malloc(count * size), 0, count * size); }
void *realloc(void *old, size_t size) { return old ? memmove(malloc(size), old, size) : malloc(size); }
void free(void *block) { (void)block; }
