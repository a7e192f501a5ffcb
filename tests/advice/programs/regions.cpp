// A parallel region inside a function of a namespace.
#include <array>

namespace grid {

std::array<double, 400> before, after;

[[gnu::noinline]] void smooth() {
#pragma omp parallel for num_threads(4)
  for (std::size_t i = 1; i < before.size() - 1; i++)
    after[i] = before[i - 1] + before[i + 1];
}

} // namespace grid

int main() {
  for (int step = 0; step < 400; step++)
    grid::smooth();
}
