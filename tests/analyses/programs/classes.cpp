// What C++ adds: base classes, virtual functions, templates, and code in system headers.
#include <numeric>
#include <vector>

namespace shop {

struct Tag {};

struct Base {
  virtual ~Base() = default;
  int id = 0;
};

template <class T>
struct Item : Tag, Base {
  char inPadding = 0;
  T price = 0;
  char sold = 0;
  T weight = 0;
  char shelf = 0;
};

struct Shared : virtual Base {
  char a = 0;
  long b = 0;
  char c = 0;
};

} // namespace shop

shop::Item<double> items[100];
shop::Shared shared;

int main() {
  std::vector<long> numbers(300);
  std::iota(numbers.begin(), numbers.end(), 0);
  double total = 0;
  for (const shop::Item<double> &item : items)
    total += item.price;
  shared.b = numbers[7];
  return total != 0;
}
