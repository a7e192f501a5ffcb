#include <vector>

int main(int argc, char **) {
  std::vector<int> numbers;
  for (int i = 0; i < 100 * argc; ++i)
    // NOLINTNEXTLINE(performance-inefficient-vector-operation): it is meant to reallocate
    numbers.push_back(i); // grow
  return numbers[numbers.size() / 2] != 50;
}
