// Crashes in the way that its argument names, with C++'s containers. An @ names a line for the tests.
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <vector>

#define APART __attribute__((noinline))

struct Shape {
  virtual ~Shape() = default;
  virtual int sides() const { return 3; }
};
struct Entry {
  long key;
  const int *value;
};

volatile int sink;
const int *volatile source;
Shape *volatile observer;
const char *volatile text =
    "a line of text that is a good deal longer than the buffer that it is copied to, and then some";

void fence() { asm volatile("" ::: "memory"); }

APART void deleted() {
  auto owner = std::make_unique<Shape>();
  observer = owner.get();
  owner.reset();            // @deleted-free
  sink = observer->sides(); // @deleted-use
}

APART void grown() {
  std::vector<Entry> entries;
  source = nullptr; // @grown
  entries.push_back({0, source});
  for (long i = 1; i < 20; ++i)
    entries.push_back({i, nullptr});
  sink = *entries[sink].value; // @grown-use
}

APART void fail() { throw std::runtime_error("no"); }
APART void survive(const int *kept) {
  try {
    fail();
  } catch (const std::exception &) {
    sink = *kept; // @caught-use
  }
}
APART void caught() {
  source = nullptr; // @caught
  survive(source);
}

APART void smashed() {
  char buffer[8];
  std::strcpy(buffer, text); // @smashed
  sink = buffer[sink];
}

APART void moved() {
  auto first = std::make_unique<Shape>();
  observer = reinterpret_cast<Shape *>(&first);
  fence();
  const auto second = std::move(first); // @moved
  fence();
  sink = first->sides(); // NOLINT(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
}

int main(int, char **argv) {
  const std::string_view name = argv[1];
  (name == "deleted"  ? deleted
   : name == "grown"  ? grown
   : name == "caught" ? caught
   : name == "moved"  ? moved
                      : smashed)();
  return 0;
}
