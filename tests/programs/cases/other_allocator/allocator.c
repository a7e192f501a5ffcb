// Never reuses a block. Like many, it maps its own memory and builds the other functions on its exported malloc.
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>

size_t allocations;

void *malloc(size_t size) {
  size_t *header = mmap(0, size + 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  allocations++;
  *header = size;
  return header + 2;
}

void free(void *block) { (void)block; }
void *calloc(size_t count, size_t size) { return malloc(count * size); }

void *realloc(void *old, size_t size) {
  const size_t before = old ? ((size_t *)old)[-2] : 0;
  return memcpy(malloc(size), old, before < size ? before : size);
}
