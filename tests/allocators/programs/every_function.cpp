// Uses each way to allocate, and prints the heap notes that must result, in the words of list-heap-notes.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <malloc.h>
#include <new>
#include <stdexcept>

namespace {

void *volatile escaped;
void *reserve;

template <class Block>
Block *made(Block *block, size_t size, const char *how) {
  escaped = block;
  std::printf("allocate %p %zu %s\n", escaped, size, how);
  return block;
}

template <class Block>
Block *ending(Block *block, const char *how) {
  std::printf("release %p 0 %s\n", static_cast<void *>(block), how);
  return block;
}

struct alignas(128) Aligned {
  char bytes[256];
};

void useMalloc() {
  void *block = made(std::calloc(3, 100), 300, "malloc zeroed");
  block = made(std::realloc(ending(block, "malloc resize"), 100000), 100000, "malloc resize");
  block = made(reallocarray(ending(block, "malloc resize"), 4, 8), 32, "malloc resize");
  std::free(ending(block, "malloc"));
  std::free(ending(made(std::aligned_alloc(64, 192), 192, "malloc"), "malloc"));
  std::free(ending(made(strdup("seven.."), 8, "malloc"), "malloc"));
  char *line = nullptr;
  if (asprintf(&line, "%d", 1234) == 4) // allocated inside the C library
    std::free(ending(line, "malloc"));
}

void useOperators() {
  delete ending(made(new long, 8, "new"), "new");
  delete[] ending(made(new char[100000], 100000, "new[]"), "new[]");
  delete ending(made(new (std::nothrow) int, 4, "new"), "new");
  delete ending(made(new Aligned, 256, "new"), "new");
  delete[] ending(made(new Aligned[2], 512, "new[]"), "new[]");
  const std::runtime_error error("allocated inside the C++ library");
}

void runOutOfMemory() {
  reserve = made(std::malloc(777), 777, "malloc");
  std::set_new_handler([] {
    std::free(ending(reserve, "unknown"));
    throw std::bad_alloc();
  });
  try {
    const volatile size_t tooMuch = size_t{1} << 62;
    escaped = new char[tooMuch];
  } catch (const std::bad_alloc &) {
    useMalloc();
  }
}

} // namespace

int main(int argc, char ** /*argv*/) {
  useMalloc();
  useOperators();
  if (argc > 1) {
    runOutOfMemory();
    useOperators();
  }
  // Each allocator rounds sizes up in its own way.
  for (const size_t size : {1, 100, 3000})
    std::fprintf(stderr, "%zu ", malloc_usable_size(std::malloc(size)));
  std::fprintf(stderr, "%zu\n", malloc_usable_size(new char));
}
