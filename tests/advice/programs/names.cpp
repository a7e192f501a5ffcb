// Blocks that come from containers and wrappers, and functions that differ only in their template arguments.
#include <cstdlib>
#include <set>
#include <unordered_set>

namespace {

template <typename Item>
class Buffer {
public:
  explicit Buffer(size_t count) : first_(new Item[count]()) {}
  Buffer(const Buffer &) = delete;
  ~Buffer() { delete[] first_; }
  volatile Item &operator[](size_t index) { return first_[index]; }

private:
  Item *first_;
};

template <typename Item>
[[gnu::noinline]] Item *make(size_t count) {
  return static_cast<Item *>(std::calloc(count, sizeof(Item)));
}

[[gnu::noinline]] void provide(void **place, size_t bytes) { *place = std::calloc(bytes, 1); }

template <typename Container>
[[gnu::noinline]] long total(const Container &items) {
  long sum = 0;
  for (const long item : items)
    sum += item;
  return sum;
}

} // namespace

int main() {
  constexpr size_t kCount = 3000;
  Buffer<double> heights(kCount);
  Buffer<double> widths(kCount);
  volatile auto *masses = make<float>(kCount);
  volatile auto *charges = make<float>(kCount);
  void *left = nullptr, *right = nullptr;
  provide(&left, kCount);  // left
  provide(&right, kCount); // right
  std::unordered_set<long> hashed;
  std::set<long> sorted;
  for (size_t i = 0; i < kCount; i++) {
    heights[i] = widths[i] + masses[i] + charges[i];
    static_cast<volatile char *>(left)[i] = static_cast<volatile char *>(right)[i];
    hashed.insert(i);
    sorted.insert(i);
  }
  return total(hashed) != total(sorted);
}
