// Ends in the way that its argument names. An @ names a line for the tests.
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

#define APART __attribute__((noinline))

volatile int sink;
volatile size_t number;

APART void check() {
  if (number > 3)                        // @check
    throw std::length_error("too long"); // @throw
}

APART void uncaught() {
  number = 4; // @uncaught
  check();
}

APART void guarded() noexcept {
  const std::string cleaned(100, 'x');
  std::puts(cleaned.c_str());
  try {
    check();
  } catch (const std::range_error &) {
    sink = 1;
  }
}
APART void escaping() {
  number = 5; // @escaping
  guarded();
}

APART void beyond() {
  const std::vector<int> numbers(3);
  number = 8; // @beyond
  sink = numbers.at(number);
}

#pragma clang diagnostic ignored "-Wreturn-type"
APART bool load() {
  const std::string name(40, 'x');
  std::puts(name.c_str());
}

int main(int, char **argv) {
  const std::string name = argv[1];
  if (name == "fall")
    sink = load();
  (name == "uncaught" ? uncaught : name == "escaping" ? escaping : beyond)();
  return 0;
}
