// Memory errors that only C++ has, with their fixes.
#include "pair.h"

#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

CASE(delete_of_array) {
  auto *numbers = static_cast<int *>(opaque(new int[4])); // allocation
  if (faulty)
    delete numbers; // mismatched_free
  else
    delete[] numbers;
}

CASE(free_of_new) {
  auto *number = static_cast<long *>(opaque(new long)); // allocation
  if (faulty)
    free(number); // mismatched_free
  else
    delete number;
}

CASE(reference_into_grown_vector) {
  std::vector<long> numbers(4);
  numbers.reserve(pick(4, 1000));
  const volatile long &first = numbers[0];
  numbers.resize(500);
  sink = first; // use_after_free
}

CASE(erased_map_node) {
  std::map<int, std::string> names{{1, "one"}, {2, "two"}, {3, "three"}};
  const volatile int &key = names.find(2)->first;
  names.erase(static_cast<int>(pick(2, 3)));
  sink = key; // use_after_free
}

static NOINLINE std::function<long()> makeReader() {
  static long lasting = 1;
  long local = 2; // declaration in lambda_outlives_its_capture
  const volatile long &captured = faulty ? local : lasting;
  return [&captured] { return captured; }; // use_after_return in lambda_outlives_its_capture
}

CASE(lambda_outlives_its_capture) { sink = makeReader()(); }

struct Gauge {
  NOINLINE Gauge() {
    if (!faulty)
      limit = 10;
  }
  long count = 0;
  long limit;
};

CASE(member_left_out_of_constructor) {
  // NOLINTNEXTLINE(modernize-make-unique): that would initialise it
  const std::unique_ptr<Gauge> gauge(new Gauge); // origin
  if (gauge->count > gauge->limit)               // uninitialized
    puts("over");
}

static NOINLINE void fail() { throw std::runtime_error("no"); }

CASE(freed_after_an_exception) {
  auto *block = static_cast<volatile long *>(opaque(calloc(4, sizeof(long)))); // allocation
  try {
    fail();
  } catch (const std::exception &) {
    if (faulty)
      free(const_cast<long *>(block)); // release
  }
  sink = block[3]; // use_after_free
}
