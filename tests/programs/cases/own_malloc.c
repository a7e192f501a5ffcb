// Checks a program whose own traced malloc also serves the C library, and so anything the tracer allocates.
//
// flags: -fno-builtin
// also: static
#include "../expect.h"
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  _Alignas(16) volatile size_t size;
} Header;

static _Alignas(16) char arena[64 << 20];
static size_t used;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static Header *header_of(void *block) { return (Header *)block - 1; }

void *malloc(size_t size) {
  pthread_mutex_lock(&lock); // Deadlocks if recording an access allocates.
  REQUIRE(size < sizeof arena && used + size + 2 * sizeof(Header) <= sizeof arena);
  Header *header = (Header *)(arena + used);
  header->size = size;
  used += sizeof(Header) + (size + 15) / 16 * 16;
  pthread_mutex_unlock(&lock);
  return header + 1;
}

// Blocks are never reused, so new ones are already zero.
void free(void *block) { (void)block; }
void *calloc(size_t count, size_t size) { return malloc(count * size); }

void *realloc(void *old, size_t size) {
  void *block = malloc(size);
  if (old)
    memcpy(block, old, header_of(old)->size < size ? header_of(old)->size : size);
  return block;
}

static void *work(void *unused) {
  for (size_t size = 0x9b0; size < 0x9b0 + 100; size++) {
    uint64_t *block = malloc(size);
    *(volatile uint64_t *)block = 0x9b0000 + size;
    EXPECT_WRITE(header_of(block)->size, size, 1);
    EXPECT_WRITE(*block, 0x9b0000 + size, 1);
  }
  return unused;
}

int main(void) {
  pthread_t thread;
  REQUIRE(pthread_create(&thread, 0, work, 0) == 0);
  work(0);
  pthread_join(thread, 0);
  char *copy = strdup("allocated by libc");
  EXPECT_WRITE(header_of(copy)->size, sizeof "allocated by libc", 1);
}
